#include "sim/tensors/masks.h"

#include <algorithm>

#include "sim/analysis/data_flow.h"
#include "sim/analysis/purposes.h"

namespace vpu {
namespace {

bool runs_one_of(const Step& step, std::initializer_list<std::string_view> operations) {
    return step.shave() != nullptr &&
           std::ranges::count(operations, kernel_operation(*step.shave()->call)) > 0;
}

/// Whether a very negative operand makes its own element of the result very negative, and no other.
bool passes_masks_on(const Step& step) {
    if (const DpuWork* dpu = step.dpu())
        return dpu->invariant.operation != DpuOperation::convolution && dpu->invariant.window == Window{};
    return (step.dma() != nullptr && step.to_output < 0) ||
           runs_one_of(step, {"add", "clamp", "convert", "max", "min", "mul", "pad", "reorder", "select",
                              "strided_slice", "sub", "tile"});
}

}  // namespace

Masks find_masks(const Blob& blob, const Timeline& timeline, const Computation& computation) {
    Masks masks{.inputs = std::vector<bool>(blob.inputs.size())};
    if (std::ranges::any_of(computation.steps(), [](const auto& step) { return step.counts.coarse_softmax; }))
        return masks;

    const DataFlow flow = trace_data_flow(blob, timeline);
    std::vector<bool> leaks(flow.steps.size());  // its result reaches something else
    std::vector<bool> input_leaks(blob.inputs.size());
    for (std::size_t index = flow.steps.size(); index-- > 0;) {
        const Step& step = flow.steps[index];
        if (step.purpose == Purpose::management || step.purpose == Purpose::profiling) continue;
        if (runs_one_of(step, {"softmax", "softmax_convert_fp32", "exp_stabilized"})) continue;
        const bool operands_leak = leaks[index] || !passes_masks_on(step);
        for (const Read& read : flow.reads_of(step)) leaks[read.writer] = leaks[read.writer] || operands_leak;
        if (step.dma() == nullptr || step.from_input < 0) continue;
        input_leaks[step.from_input] = input_leaks[step.from_input] || operands_leak;
        masks.inputs[step.from_input] = !input_leaks[step.from_input];
    }

    for (std::size_t task = 0; task < timeline.tasks.size(); ++task) {
        const StepIndex step = flow.step_of[task];
        if (step != no_step && flow.steps[step].is_read && !leaks[step])
            masks.tasks.insert(timeline.tasks[task].origin);
    }
    return masks;
}

}  // namespace vpu
