#pragma once

#include "models/dpu_values/input_box.h"

namespace vpu {

/// What the MACs hand to the PPE for one output value, stated plainly. `window` points into the input box,
/// and `weights` at the output channel's. Integers wrap at 32 bits; floats add up in fp32, in the weights'
/// order.
template <typename Operand>
SumOf<Operand> reference_sum(const DpuJob& job, const InputBox& box, const Operand* window, int channel,
                             const Operand* weights) {
    using enum DpuOperation;
    using Wide = std::conditional_t<std::is_same_v<Operand, float>, float, std::int64_t>;
    const DpuOperation operation = job.task.operation;

    Wide sum = 0;
    if (is_elementwise(operation)) {
        const Wide first = window[channel] * static_cast<Wide>(job.operand_scale(job.arithmetic.first_scale));
        const Wide second =
            window[box.size() + channel] * static_cast<Wide>(job.operand_scale(job.arithmetic.second_scale));
        if (operation == multiply) return static_cast<SumOf<Operand>>(first * second);
        return static_cast<SumOf<Operand>>(sum + first + (operation == add ? second : -second));
    }

    for (int tap = 0; tap < job.taps(); ++tap) {
        const Operand* pixel = window + box.tap_offset(tap);
        if (operation == max_pool) {
            if (tap == 0 || pixel[channel] > sum) sum = pixel[channel];
        } else if (operation == average_pool) {
            sum += pixel[channel];
        } else if (operation == depthwise) {
            sum += pixel[channel] * weights[tap];
        } else if (operation == channel_sum) {
            for (int z = 0; z < box.depth; ++z)
                sum += job.arithmetic.sums_squares ? pixel[z] * pixel[z] : pixel[z];
        } else {
            // Padded channels hold stale bytes, perhaps NaN, which sparse weights never meet.
            for (int z = 0; z < box.depth; ++z, ++weights)
                if (*weights != 0 || !job.task.weights_sparse) sum += pixel[z] * *weights;
        }
    }
    return static_cast<SumOf<Operand>>(sum);
}

}  // namespace vpu
