#include <algorithm>
#include <numeric>

#include "models/isa/kernel_attributes.h"
#include "models/shave_kernels/registry.h"
#include "models/support/error.h"

namespace vpu::kernels {
namespace {

// The inputs of each are the data, the indices and the updates.

double merge_update(ScatterElementsAttributes::Reduction reduction, double old, double update) {
    using enum ScatterElementsAttributes::Reduction;
    switch (reduction) {
        case none: return update;
        case sum: return old + update;
        case product: return old * update;
        case minimum: return std::min(old, update);
        case maximum: return std::max(old, update);
    }
    refuse("reduction {} is not modelled", static_cast<std::int64_t>(reduction));
}

void run_scatter_elements(Call& call) {
    const auto attributes = call.attributes<ScatterElementsAttributes>();
    if (attributes.uses_initial_value == 0 &&
        attributes.reduction != ScatterElementsAttributes::Reduction::none)
        refuse("a reduction without the initial value is not modelled");
    const int axis = call.input().axis(attributes.axis);
    Array result = call.input().load();
    const Array indices = call.inputs[1].load_indices();
    const Array updates = call.inputs[2].load();
    Index index{};
    for (const double place : indices.values) {
        Index target = index;
        target[axis] = checked_index(place, result.shape[axis]);
        result.at(target) = merge_update(attributes.reduction, result.at(target), updates.at(index));
        advance(index, indices.shape);
    }
    call.write(result);
}

void run_scatter_nd(Call& call) {
    Array result = call.input().load();
    const Array indices = call.inputs[1].load_indices();
    const Array updates = call.inputs[2].load();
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

void run_scatter_update(Call& call) {
    const int axis = call.input().axis(call.attributes<OneInteger>().value);
    Array result = call.input().load();
    const Array indices = call.inputs[1].load_indices();
    const Array updates = call.inputs[2].load();
    Shape shape = result.shape;
    shape[axis] = std::ssize(indices.values);
    if (std::ssize(updates.values) / shape[axis] != std::ssize(result.values) / result.shape[axis])
        refuse("its indices do not fit its updates");
    Index index{};
    for (const double update : updates.values) {
        Index target = index;
        target[axis] = checked_index(indices.values[index[axis]], result.shape[axis]);
        result.at(target) = update;
        advance(index, shape);
    }
    call.write(result);
}

}  // namespace

Family scatter() {
    static constexpr auto all = std::to_array<Kernel>({
        {"scatter_elements_update", run_scatter_elements, 3},
        {"scatter_nd_update", run_scatter_nd, 3},
        {"scatter_update", run_scatter_update, 3},
    });
    return all;
}

}  // namespace vpu::kernels
