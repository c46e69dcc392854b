#include <algorithm>
#include <numeric>

#include "models/isa/kernel_attributes.h"
#include "models/shave_kernels/registry.h"
#include "models/support/error.h"

namespace vpu::kernels {
namespace {

// The inputs of each are the data, the indices and the updates.

template <typename Number>
Number merge_update(ScatterElementsAttributes::Reduction reduction, Number old, Number update) {
    using enum ScatterElementsAttributes::Reduction;
    switch (reduction) {
        case none: return update;
        case sum: return wrapped_sum(old, update);
        case product: return wrapped_product(old, update);
        case minimum: return std::min(old, update);
        case maximum: return std::max(old, update);
    }
    refuse("reduction {} is not modelled", static_cast<std::int64_t>(reduction));
}

template <typename Number>
void run_scatter_elements(Call& call) {
    const auto attributes = call.attributes<ScatterElementsAttributes>();
    if (attributes.uses_initial_value == 0 &&
        attributes.reduction != ScatterElementsAttributes::Reduction::none)
        refuse("a reduction without the initial value is not modelled");
    const int axis = call.input().axis(attributes.axis);
    ArrayOf<Number> result = call.input().load<Number>();
    const Array indices = call.inputs[1].load_indices();
    const ArrayOf<Number> updates = call.inputs[2].load<Number>();
    Index index{};
    for (const double place : indices.values) {
        Index target = index;
        target[axis] = checked_index(place, result.shape[axis]);
        result.at(target) = merge_update(attributes.reduction, result.at(target), updates.at(index));
        advance(index, indices.shape);
    }
    call.write(result);
}

template <typename Number>
void run_scatter_nd(Call& call) {
    ArrayOf<Number> result = call.input().load<Number>();
    const Array indices = call.inputs[1].load_indices();
    const ArrayOf<Number> updates = call.inputs[2].load<Number>();
    const int rank = call.input().rank();
    const std::int64_t depth = indices.shape[0];
    if (depth > rank) refuse("its indices have {} axes and its data {}", depth, rank);
    const auto slice = std::accumulate(result.shape.begin(), result.shape.begin() + rank - depth,
                                       std::int64_t{1}, std::multiplies());
    const std::int64_t rows = std::ssize(indices.values) / depth;
    if (std::ssize(updates.values) / rows != slice) refuse("its indices do not fit its updates");
    for (std::int64_t row = 0; row < rows; ++row) {
        Index target{};
        for (std::int64_t i = 0; i < depth; ++i)
            target[rank - 1 - i] = checked_index(indices.values[row * depth + i], result.shape[rank - 1 - i]);
        std::copy_n(updates.values.begin() + row * slice, slice, &result.at(target));
    }
    call.write(result);
}

template <typename Number>
void run_scatter_update(Call& call) {
    const int axis = call.input().axis(call.attributes<OneInteger>().value);
    ArrayOf<Number> result = call.input().load<Number>();
    const Array indices = call.inputs[1].load_indices();
    const ArrayOf<Number> updates = call.inputs[2].load<Number>();
    Shape shape = result.shape;
    shape[axis] = std::ssize(indices.values);
    if (std::ssize(updates.values) / shape[axis] != std::ssize(result.values) / result.shape[axis])
        refuse("its indices do not fit its updates");
    Index index{};
    for (const Number update : updates.values) {
        Index target = index;
        target[axis] = checked_index(indices.values[index[axis]], result.shape[axis]);
        result.at(target) = update;
        advance(index, shape);
    }
    call.write(result);
}

}  // namespace

const Family families::scatter{
    {"scatter_elements_update", by_type<run_scatter_elements<double>, run_scatter_elements<Whole>>, 3},
    {"scatter_nd_update", by_type<run_scatter_nd<double>, run_scatter_nd<Whole>>, 3},
    {"scatter_update", by_type<run_scatter_update<double>, run_scatter_update<Whole>>, 3},
    {"scatter_update_dma", by_type<run_scatter_update<double>, run_scatter_update<Whole>>, 4},
};

}  // namespace vpu::kernels
