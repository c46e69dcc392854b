#include "sim/compiler/instructions/filter.h"

#include <algorithm>

#include "sim/compiler/instructions/optimisations.h"

namespace vpu::compiler::lowering {

View Filter::view() const {
    const Shape shape{outputs, height, width, inputs};
    return {0, 0, shape, dense_strides(shape)};
}

Filter Filter::part(const View& selected, std::int64_t first_output) const {
    const Shape& shape = selected.shape;
    Filter result{shape[0], shape[1], shape[2], shape[3], std::vector<float>(volume(shape)), {}, {}};
    for_each_element(move_between(selected, result.view()),
                     [&](std::int64_t from, std::int64_t to) { result.values[to] = values[from]; });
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
    const View selected = View{0, 0, numbers.shape, dense_strides(numbers.shape)}.transposed(order);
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
    work.weights = half_bytes(filter.values);
    return builder.to_half(input);
}

}  // namespace vpu::compiler::lowering
