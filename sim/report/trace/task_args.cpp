#include "sim/report/trace/task_args.h"

#include <fmt/compile.h>

#include <algorithm>
#include <array>

#include "models/custom_operators/custom_operator.h"

namespace vpu {
namespace {

/// A list in the notation of Intel's traces, as in `[1x64x56x56xu8, 64x64x3x3xi8]`.
class TensorList {
public:
    /// Sizes are given outermost first.
    TensorList& add(std::span<const int> sizes, DataType type) {
        text_.append(std::string_view(text_.size() == 0 ? "[" : ", "));
        std::int64_t elements = 1;
        for (const int size : sizes) {
            text_.append(
                std::string_view(digits_.data(), fmt::format_to(digits_.data(), FMT_COMPILE("{}x"), size)));
            elements *= size;
        }
        text_.append(name(type));
        bytes_ += elements * bits(type) / 8;
        return *this;
    }

    TensorList& add(Xyz size, DataType type) { return add(std::array{1, size.z, size.y, size.x}, type); }

    TensorList& add(const ShaveTensor& tensor) {
        std::array<int, ShaveTensor::max_rank> sizes{};
        std::reverse_copy(tensor.sizes.begin(), tensor.sizes.begin() + tensor.rank, sizes.begin());
        return add(std::span(sizes).first(tensor.rank), tensor.type);
    }

    void add_to(Trace& trace, std::string_view key) {
        if (text_.size() == 0) return;
        text_.push_back(']');
        trace.add_text(key, {text_.data(), text_.size()});
    }

    [[nodiscard]] std::int64_t bytes() const { return bytes_; }

private:
    fmt::memory_buffer text_;
    std::array<char, 16> digits_{};
    std::int64_t bytes_ = 0;
};

/// Outermost loop first, and the bytes of a run last, as in `56x56x64`.
std::string stream_shape(const DmaStream& stream) {
    std::string shape = std::to_string(stream.run_bytes);
    for (const DmaStream::Loop& loop : stream.loops) {
        if (loop.count > 1) shape.insert(0, std::to_string(loop.count) + 'x');
    }
    return shape;
}

void add_work_args(Trace& trace, const FirmwareWork& work) {
    if (work.count != 0) trace.add_count("Count", work.count);
}

void add_work_args(Trace& trace, const DmaWork& work) {
    const DmaDescriptor& dma = *work.descriptor;
    if (!dma.fills) {
        trace.add_text("Source memory:", name(dma.source.at.memory));
        trace.add_text("Source shape", stream_shape(dma.source));
    }
    trace.add_text("Destination memory:", name(dma.destination.at.memory));
    trace.add_text("Destination shape", stream_shape(dma.destination));
    trace.add_count("Bytes", static_cast<std::int64_t>(dma.destination.bytes()));
    if (work.stride_penalty != 0) trace.add_us("Stride penalty us", work.stride_penalty);
}

void add_operands(Trace& trace, const DpuInvariant& invariant, Xyz input, Xyz output) {
    TensorList inputs;
    inputs.add(input, invariant.input_type);
    if (is_elementwise(invariant.operation)) inputs.add(input, invariant.weight_type);
    if (has_weights(invariant.operation)) {
        const int channels = invariant.operation == DpuOperation::depthwise ? 1 : invariant.weighted_channels;
        inputs.add(std::array{output.z, channels, invariant.window.kernel_y, invariant.window.kernel_x},
                   invariant.weight_type);
    }
    TensorList outputs;
    outputs.add(output, invariant.output_type);
    trace.add_text("Operation", name(invariant.operation));
    inputs.add_to(trace, "Input tensors");
    outputs.add_to(trace, "Output tensors");
    trace.add_count("Bytes", outputs.bytes());
}

void add_work_args(Trace& trace, const DpuWork& work) {
    add_operands(trace, *work.invariant, work.variant->input.size, work.variant->output.size);
    if (work.effort->macs != 0) trace.add_count("MACs", work.effort->macs);
    if (work.invariant->weights_sparse) trace.add_arg({"Weight density", work.effort->weight_density});
    if (work.effort->density_assumed) trace.add_text("Assumed", "density");
}

void add_work_args(Trace& trace, const ShaveWork& work) {
    const ShaveCall& call = *work.call;
    const std::vector<ShaveTensor>& tensors = call.arguments.tensors;
    TensorList inputs;
    TensorList outputs;
    for (int i = 0; i < std::ssize(tensors); ++i)
        (i < std::ssize(tensors) - call.outputs ? inputs : outputs).add(tensors[i]);
    const std::string_view kernel = call.kernel.empty() ? std::string_view("unknown kernel") : call.kernel;
    trace.add_text("Operation", call.range.is_cache_operation ? "cache operation" : kernel);
    inputs.add_to(trace, "Input tensors");
    outputs.add_to(trace, "Output tensors");
    trace.add_count("Bytes", outputs.bytes());
    if (work.cold_time != 0) trace.add_us("Cold us", work.cold_time);
    if (work.cost_is_default)
        trace.add_text("Assumed", "unmeasured kernel cost");
    else if (custom::is_operator_name(call.kernel))
        trace.add_text("Assumed", "user's cost formula");
}

}  // namespace

std::string_view wait_name(Wait wait) {
    static constexpr std::array<std::string_view, 5> names{"", "engine", "barrier", "enqueue", "descriptor"};
    return names.at(static_cast<std::size_t>(wait));
}

void add_task_args(Trace& trace, const TaskEvent& task) {
    std::visit([&](const auto& work) { add_work_args(trace, work); }, task.work);
    if (!task.bound.empty()) trace.add_text("Bottleneck", task.bound);
    if (task.release.wait != Wait::nothing) trace.add_text("Waited for", wait_name(task.release.wait));
    trace.add_us("Busy us", task.busy);
    trace.add_count("Task", task.id);
}

void add_invariant_args(Trace& trace, const Step& step) {
    add_operands(trace, *step.dpu()->invariant, step.input.size, step.output.size);
}

}  // namespace vpu
