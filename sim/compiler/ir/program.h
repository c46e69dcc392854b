#pragma once

#include <string>
#include <variant>
#include <vector>

#include "models/isa/dma_descriptor.h"
#include "models/isa/dpu_arithmetic.h"
#include "models/isa/shave_descriptor.h"
#include "sim/compiler/ir/network.h"

// L3: tasks on tiles, with addresses, in one order in which they could run one after another. Nothing here
// knows of barriers: the next level derives them from what the tasks read and write.
namespace vpu::compiler {

struct Place {
    enum class Space : std::uint8_t { cmx, constants, scratch, input, output };

    Space space = Space::cmx;
    int index = 0;             ///< CMX: a bit per tile. Otherwise the input's or output's number
    std::uint64_t offset = 0;  ///< in CMX, from the start of the tile, so at least `cmx_workspace_offset`
};

struct Range {
    Place place;
    std::uint64_t bytes = 0;
};

/// The descriptor's locations, link and barriers are left empty.
struct DmaTask {
    int port = 0;
    Place source, destination;
    DmaDescriptor descriptor;
};

/// Barriers and links are left empty. The fields mean what they mean when the simulator decodes them.
struct DpuTask {
    int tile = 0;
    DpuInvariant invariant;
    DpuArithmetic arithmetic;
    std::vector<DpuVariant> variants;
};

struct KernelTask {
    int tile = 0, core = 0;
    std::string kernel;
    std::vector<ShaveTensor> tensors;  ///< inputs, then outputs; in the tile's CMX, unless they have `homes`
    std::vector<std::uint8_t> attributes;
    std::vector<Place> homes{};  ///< in DDR
};

struct Task {
    std::string layer, type;
    /// Tasks of one stage are neighbours, independent of one another, and may share their barriers: the
    /// pieces of a layer on all tiles, or the transfers that bring its weights. Their ranges may overlap all
    /// the same, as when tiles write alternate channels of one buffer; that is no dependency.
    int stage = 0;
    std::vector<Range> reads, writes;  ///< cover all that it touches, halos and tables too
    std::variant<DmaTask, DpuTask, KernelTask> work;
    double estimated_us =
        0;  ///< of a DPU task's or a kernel's stage; it guides the order, and stays out of the blob
};

struct Program {
    std::string name;
    int tiles = 0;
    std::vector<Port> inputs, outputs;
    std::vector<std::uint8_t> constants;
    std::uint64_t scratch_bytes = 0;
    std::vector<Task> tasks;
};

/// Whether `later` may start only after `earlier` has ended. A queue keeps its own accesses in order, except
/// that a DPU reads on while its last results drain.
bool must_wait(const Task& later, const Task& earlier, bool same_queue);

}  // namespace vpu::compiler
