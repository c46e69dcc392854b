#include "sim/session/values/masks.h"

#include <algorithm>

#include "sim/analysis/data_flow.h"

namespace vpu {
namespace {

bool runs_one_of(const Step& step, std::initializer_list<std::string_view> operations) {
    return step.shave() != nullptr &&
           std::ranges::count(operations, kernel_operation(*step.shave()->call)) > 0;
}

/// Whether a very negative operand is passed over, or makes only its own element of the result very negative.
bool passes_masks_on(const Step& step) {
    if (const DpuWork* dpu = step.dpu())
        return dpu->invariant->operation != DpuOperation::convolution && dpu->invariant->window == Window{};
    return step.dma() != nullptr ||
           runs_one_of(step, {"add", "clamp", "convert", "max", "min", "mul", "pad", "reduce_max", "reorder",
                              "select", "strided_slice", "sub", "tile"});
}

/// These report a coarse softmax if any operand but a mask is very large.
bool is_attention(std::string_view kernel) {
    return kernel.starts_with("attention") || kernel.find("sdpa") != std::string_view::npos;
}

/// What values reach. Each outweighs those before it.
enum class Reach : std::uint8_t { nothing, softmax, more };

Reach reach_of_operands(const Step& step, Reach of_result) {
    if (step.purpose == Purpose::management || step.purpose == Purpose::profiling) return Reach::nothing;
    if (runs_one_of(step, {"equal"})) return Reach::nothing;  // the test for a wholly masked row
    if (runs_one_of(step, {"exp_stabilized", "softmax", "softmaxFp32", "softmax_convert_fp32",
                           "softmax_inner_mask_aware"}))
        return Reach::softmax;
    if (step.shave() != nullptr && is_attention(step.shave()->call->kernel)) return Reach::softmax;
    return passes_masks_on(step) ? of_result : Reach::more;
}

}  // namespace

Masks find_masks(const Blob& blob, const Timeline& timeline, const Computation& computation,
                 std::span<const std::string> mask_outputs) {
    Masks masks{.inputs = std::vector<bool>(blob.inputs.size())};
    if (std::ranges::any_of(computation.steps(), [](const auto& step) { return step.counts.coarse_softmax; }))
        return masks;

    const DataFlow flow = trace_data_flow(blob, timeline);
    std::vector<Reach> results(flow.steps.size()), inputs(blob.inputs.size());
    for (std::size_t index = flow.steps.size(); index-- > 0;) {
        const Step& step = flow.steps[index];
        if (step.to_output >= 0) {
            const bool is_mask = std::ranges::count(mask_outputs, blob.outputs[step.to_output].name) > 0;
            results[index] = std::max(results[index], is_mask ? Reach::softmax : Reach::more);
        }
        const Reach reach = reach_of_operands(step, results[index]);
        for (const Read& read : flow.reads_of(step))
            results[read.writer] = std::max(results[read.writer], reach);
        if (step.dma() != nullptr && step.from_input >= 0)
            inputs[step.from_input] = std::max(inputs[step.from_input], reach);
    }

    for (std::size_t input = 0; input < inputs.size(); ++input)
        masks.inputs[input] = inputs[input] == Reach::softmax;
    const auto reads_mask = [&](const Read& read) { return results[read.writer] == Reach::softmax; };
    for (std::size_t task = 0; task < timeline.tasks.size(); ++task) {
        const StepIndex step = flow.step_of[task];
        if (step == no_step) continue;
        // Of work that every tile repeats, only one copy may be read.
        const bool is_spare = results[step] == Reach::nothing &&
                              std::ranges::any_of(flow.reads_of(flow.steps[step]), reads_mask);
        if (results[step] == Reach::softmax || is_spare) masks.tasks.insert(timeline.tasks[task].origin);
    }
    return masks;
}

}  // namespace vpu
