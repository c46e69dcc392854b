#pragma once

#include <limits>
#include <vector>

#include "models/isa/geometry.h"
#include "models/timeline/events.h"
#include "sim/analysis/layer.h"
#include "sim/input/blob/blob.h"

namespace vpu {

using StepIndex = std::uint32_t;
constexpr StepIndex no_step = std::numeric_limits<StepIndex>::max();

/// A node of the data flow: a DMA of data, a SHAVE invocation, or a DPU task with all of its variants.
struct Step {
    const TaskEvent* task = nullptr;              ///< a DPU task's first variant
    std::uint32_t first_read = 0, last_read = 0;  ///< its range of `DataFlow::reads`

    /// The most computing steps on any chain that ends here. The pieces of one layer have the same depth.
    int depth = 0;
    StepIndex source = no_step;  ///< the deepest computing step whose result it reads, through any DMAs
    StepIndex reader = no_step;  ///< the shallowest computing step that reads its result, through any DMAs
    int from_input = -1;         ///< the network's input that it reads, through any DMAs
    int to_output = -1;          ///< the network's output that a DMA writes
    Purpose purpose = Purpose::compute;
    bool is_read = false;   ///< false for the spare copies of work that is repeated on every tile
    bool constant = false;  ///< a DMA whose data does not depend on the inputs

    // DPU only.
    bool computed_weights = false;  ///< a product of two activations
    int ordinal = 0;                ///< its place among its tile's tasks in the blob
    int padded_rows = 0;            ///< output channels that its weight table shows to be padding
    Box input, output;              ///< around those of the variants
    Address weights_origin = 0;     ///< where in DDR the first channel's weights are, if they are constants

    [[nodiscard]] const DmaWork* dma() const { return std::get_if<DmaWork>(&task->work); }
    [[nodiscard]] const DpuWork* dpu() const { return std::get_if<DpuWork>(&task->work); }
    [[nodiscard]] const ShaveWork* shave() const { return std::get_if<ShaveWork>(&task->work); }
    [[nodiscard]] bool computes() const { return dma() == nullptr; }

    /// Orders steps by their place in the blob, which no timing can change.
    [[nodiscard]] auto rank() const { return std::pair(depth, task->origin); }
};

/// A DPU's input is operand 0, and its weights or second input are operand 1. A kernel's count up from 0.
struct Read {
    StepIndex writer = 0;
    int operand = 0;

    bool operator==(const Read&) const = default;
};

/// Who read what from whom in one inference.
struct DataFlow {
    std::vector<Step> steps;  ///< in the order in which they start, so writers come before their readers
    std::vector<Read> reads;
    std::vector<StepIndex> step_of;  ///< for each task; `no_step` for management and timers

    [[nodiscard]] std::span<const Read> reads_of(const Step& step) const {
        return std::span(reads).subspan(step.first_read, step.last_read - step.first_read);
    }
};

/// Follows the addresses in the descriptors. The result points into the timeline.
DataFlow trace_data_flow(const Blob& blob, const Timeline& timeline);

/// From the reads, gives each step its depth, source, reader and purpose.
void assign_purposes(const Blob& blob, DataFlow& flow);

/// The one of the tensors that holds the place, or -1.
int tensor_at(const std::vector<BlobTensor>& tensors, const Location& at);

/// Whether a DPU task passes its input through: the sum of a tensor with itself, or a pool over one pixel.
bool is_identity(const DpuWork& work);

/// An identity that changes the type or the layout.
bool is_conversion(const DpuWork& work);

/// What a kernel computes, without its family or specialisation: `select` for `eltwise_select_p01`.
std::string_view kernel_operation(const ShaveCall& call);

/// The compiler warms a kernel's code by running it early, on a dummy element.
bool has_only_dummy_tensors(const ShaveCall& call);

/// Whether both run one kernel on the same tensors. A kernel that moves its own data may do so on any tile.
bool have_same_operands(const ShaveCall& one, const ShaveCall& other, std::size_t last_tensors = SIZE_MAX);

}  // namespace vpu
