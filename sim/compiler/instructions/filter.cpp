#include "sim/compiler/instructions/filter.h"

#include <algorithm>

#include "models/support/error.h"
#include "sim/compiler/instructions/optimisations.h"

namespace vpu::compiler::lowering {
namespace {

/// A channel whose weights fp16 would lose gives a power of two to its scale, which is fp32.
std::vector<float> weights_in_range(const Filter& filter, std::vector<float>& scales) {
    constexpr int wanted_exponent = 14, least_exponent = -64;
    std::vector<float> weights = filter.values;
    const std::size_t run = weights.size() / scales.size();
    for (std::size_t channel = 0; channel < scales.size(); ++channel) {
        const std::span own = std::span(weights).subspan(channel * run, run);
        const float largest = largest_magnitude(own);
        if (std::isinf(largest)) refuse("one of its weights is infinite");
        if (!are_lost_factors({&largest, 1})) continue;
        const int shift = std::max(std::ilogb(largest), least_exponent) - wanted_exponent;
        for (float& weight : own) weight = std::ldexp(weight, -shift);
        scales[channel] = std::ldexp(scales[channel], shift);
    }
    return weights;
}

}  // namespace

View Filter::view() const { return dense_view({outputs, height, width, inputs}); }

Filter Filter::part(const View& selected, std::int64_t first_output) const {
    const Shape& shape = selected.shape;
    Filter result{shape[0], shape[1], shape[2], shape[3], elements_in(values, selected)};
    if (!scales.empty()) result.scales.assign(&scales[first_output], &scales[first_output] + shape[0]);
    result.bias.assign(&bias[first_output], &bias[first_output] + shape[0]);
    return result;
}

Filter Filter::for_inputs(std::int64_t first, std::int64_t count) const {
    Filter result = part(view().sliced(3, first, count));
    if (first > 0) std::ranges::fill(result.bias, 0);
    return result;
}

Filter Filter::from(Numbers numbers, const Axes& order) {
    if (numbers.scales.size() > 1 && numbers.axis != order[0]) numbers.apply_scales();
    const View selected = dense_view(numbers.shape).transposed(order);
    Filter whole;
    whole.values = std::move(numbers.values);
    whole.scales = numbers.scales;
    if (whole.scales.size() == 1) whole.scales.resize(selected.shape[0], numbers.scales[0]);
    whole.bias.resize(selected.shape[0]);
    return whole.part(selected);
}

View load_filter(Builder& builder, const View& input, const Filter& filter, DpuOperator& work) {
    work.channels = static_cast<int>(filter.outputs);
    work.post.bias = filter.bias;
    if (load_quantised_filter(builder, input, filter, work)) return input;

    work.post.scale.assign(filter.outputs, 1);
    if (!filter.scales.empty()) work.post.scale = filter.scales;
    work.weights = WeightBytes(half_bytes(weights_in_range(filter, work.post.scale)));
    return builder.to_half(input);
}

}  // namespace vpu::compiler::lowering
