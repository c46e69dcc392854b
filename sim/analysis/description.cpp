#include "sim/analysis/description.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "sim/analysis/data_flow.h"

namespace vpu {
namespace {

std::string shape_text(Xyz shape) { return fmt::format("{} @{}x{}", shape.z, shape.y, shape.x); }

std::string window_text(const Window& window) {
    const std::string kernel = fmt::format("{}x{}", window.kernel_y, window.kernel_x);
    if (window.stride_x != window.stride_y)
        return fmt::format("{}/{}x{}", kernel, window.stride_y, window.stride_x);
    return window.stride_x == 1 ? kernel : fmt::format("{}/{}", kernel, window.stride_x);
}

std::string_view type_of(const Step& step) {
    const DpuInvariant& invariant = *step.dpu()->invariant;
    if (step.purpose == Purpose::conversion)
        return invariant.permutation == Permutation::zxy ? "convert" : "transpose";
    if (is_identity(*step.dpu())) return "activation";
    if (step.computed_weights) return invariant.operation == DpuOperation::depthwise ? "multiply" : "matmul";
    static constexpr std::array types{"conv", "dwconv", "maxpool",  "avgpool",
                                      "sum",  "add",    "subtract", "multiply"};
    return types.at(static_cast<std::size_t>(invariant.operation));
}

/// A step's first read is of its input, unless nothing ever wrote that.
bool same_input(const DataFlow& flow, const Step& a, const Step& b) {
    const std::span<const Read> of_a = flow.reads_of(a);
    const std::span<const Read> of_b = flow.reads_of(b);
    return a.input == b.input && a.dpu()->invariant->input_offset == b.dpu()->invariant->input_offset &&
           !of_a.empty() && !of_b.empty() && of_a.front() == of_b.front() && of_a.front().operand == 0;
}

/// Pieces make different channels if they have different weights or, since the compiler stores equal weights
/// only once, if they read the same input.
std::int64_t channels_of(const DataFlow& flow, std::span<const StepIndex> steps) {
    const Step& first = flow.steps[steps.front()];
    if (!has_weights(first.dpu()->invariant->operation) || first.computed_weights)
        return first.dpu()->invariant->output_size.z;

    std::map<Address, int> by_weights;
    std::int64_t on_first_input = 0;
    for (const StepIndex index : steps) {
        const Step& step = flow.steps[index];
        by_weights.try_emplace(step.weights_origin, step.output.size.z);
        if (same_input(flow, first, step)) on_first_input += step.output.size.z;
    }
    std::int64_t with_own_weights = 0;
    for (const auto& [origin, channels] : by_weights) with_own_weights += channels;
    return std::max(on_first_input, with_own_weights);
}

/// Fused pieces overlap a little, so they can have more pixels than the whole.
bool could_tile(std::int64_t pixels, Xyz whole) {
    const std::int64_t whole_pixels = std::int64_t{whole.x} * whole.y;
    return pixels >= whole_pixels && pixels - whole_pixels <= whole_pixels / 4;
}

/// Descriptors do not say where a piece lies in the whole. Stacking the pieces is right unless they were cut
/// over width; then the whole is the source after the stride, or else the picture halved a few times.
Xyz whole_shape(std::int64_t pixels, int width, int channels, const Window& window, const ShapeHints& hints) {
    const Xyz strided{divide_up(hints.source.x, window.stride_x), divide_up(hints.source.y, window.stride_y),
                      channels};
    if (could_tile(pixels, strided)) return strided;
    const bool is_spatial = window.kernel_x > 1 && window.kernel_y > 1;
    for (Xyz level{hints.picture.x, hints.picture.y, channels}; is_spatial && level.x > width;
         level = {divide_up(level.x, 2), divide_up(level.y, 2), channels}) {
        if (could_tile(pixels, level)) return level;
    }
    return {width, static_cast<int>(divide_up<std::int64_t>(pixels, width)), channels};
}

Xyz output_shape(const DataFlow& flow, std::span<const StepIndex> steps, const ShapeHints& hints) {
    const Xyz source = hints.source;
    const Step& first = flow.steps[steps.front()];
    const DpuInvariant& invariant = *first.dpu()->invariant;
    std::int64_t volume = 0;
    int width = 1;
    for (const StepIndex index : steps) {
        volume += flow.steps[index].output.size.volume();
        width = std::max(width, flow.steps[index].output.size.x);
    }
    const bool keeps_channels = invariant.operation != DpuOperation::convolution;
    std::int64_t channels = std::max<std::int64_t>(1, channels_of(flow, steps));
    // A small operation may be repeated whole on every tile.
    const bool keeps_volume = volume == source.volume() || first.output.size.volume() == source.volume();
    if (keeps_channels && keeps_volume && invariant.window == Window{} && channels <= source.z) return source;

    // Pieces that each see the whole picture can only differ in their channels.
    if (keeps_channels && first.input.size.x == source.x && first.input.size.y == source.y)
        channels = source.z;
    channels = std::max<std::int64_t>(channels, 1);  // a damaged descriptor can have none
    return whole_shape(volume / channels, width, static_cast<int>(channels), invariant.window, hints);
}

Description describe_dpu(const DataFlow& flow, std::span<const StepIndex> steps, const ShapeHints& hints) {
    const Step& first = flow.steps[steps.front()];
    const auto repeats_first = [&](StepIndex index) {
        const Step& step = flow.steps[index];
        return same_input(flow, first, step) && step.output == first.output &&
               step.weights_origin == first.weights_origin &&
               std::ranges::equal(flow.reads_of(step), flow.reads_of(first));
    };
    if (std::ranges::all_of(steps, repeats_first)) steps = steps.first(1);

    const DpuInvariant& invariant = *first.dpu()->invariant;
    Description description{.type = std::string(type_of(first)), .shape = output_shape(flow, steps, hints)};
    std::string& text = description.text = description.type + ' ';
    if (invariant.operation <= DpuOperation::average_pool && !is_identity(*first.dpu()) &&
        !first.computed_weights)
        text += window_text(invariant.window) + ' ';
    if (invariant.operation == DpuOperation::convolution)
        text += fmt::format("{}->", invariant.weighted_channels);
    text += shape_text(description.shape);
    return description;
}

/// The length of a tensor's innermost axis that has more than one element.
Description describe_kernel(const DataFlow& flow, std::span<const StepIndex> steps, Xyz source) {
    const ShaveCall& call = *flow.steps[steps.front()].shave()->call;
    Description description{.type = std::string(call.kernel.empty() ? "kernel" : kernel_operation(call))};
    std::string& text = description.text = description.type;
    if (call.kernel.empty()) text += fmt::format(" {:08x}", call.fingerprint >> 32);
    const std::vector<ShaveTensor>& tensors = call.arguments.tensors;
    if (tensors.empty()) return description;

    std::int64_t values = 0;
    for (const StepIndex index : steps) {
        const std::vector<ShaveTensor>& own = flow.steps[index].shave()->call->arguments.tensors;
        if (!own.empty()) values += own.back().elements();
    }
    if (values == source.volume()) description.shape = source;
    if (tensors.front().type != tensors.back().type)
        text += fmt::format(" {}->{}", name(tensors.front().type), name(tensors.back().type));
    const std::int64_t row = tensors.back().innermost_size();
    text += values % row == 0 ? fmt::format(" {}x{}", values / row, row) : fmt::format(" 1x{}", values);
    return description;
}

}  // namespace

Description describe_operation(const DataFlow& flow, std::span<const StepIndex> steps,
                               const ShapeHints& hints) {
    std::vector<StepIndex> used;
    std::ranges::copy_if(steps, std::back_inserter(used), [&](StepIndex i) { return flow.steps[i].is_read; });
    if (!used.empty()) steps = used;
    return flow.steps[steps.front()].dpu() != nullptr ? describe_dpu(flow, steps, hints)
                                                      : describe_kernel(flow, steps, hints.source);
}

}  // namespace vpu
