#include <cmath>
#include <numeric>

#include "models/isa/shape_attributes.h"
#include "models/shave_kernels/planar.h"
#include "models/shave_kernels/registry.h"
#include "models/support/error.h"

// The kernels that make, read and change dynamic shapes, and those that stand for control flow.

namespace vpu::kernels {
namespace {

/// Fills the output with consecutive elements of the input.
void copy_run(Call& call, const TensorView& input, std::int64_t first = 0) {
    const auto copy = [&]<typename Number>(const ArrayOf<Number>& from) {
        ArrayOf<Number> result(call.output().shape());
        if (first + std::ssize(result.values) > std::ssize(from.values))
            refuse("its output has {} elements, and its input only {}", result.values.size(),
                   from.values.size());
        std::copy_n(from.values.begin() + first, result.values.size(), result.values.begin());
        call.write(result);
    };
    is_float(input.type()) || is_float(call.output().type()) ? copy(input.load()) : copy(input.load<Whole>());
}

/// The input is a dynamic tensor's list of sizes, which has the batch last.
void run_shape_of(Call& call) {
    Array sizes = call.input().load();
    std::ranges::reverse(sizes.values);
    call.write(sizes);
}

/// The input may be static and at its bounds, if only its outermost size changes. Its elements stay in order.
void run_dynamic_reshape(Call& call) {
    call.attributes<OneInteger>();  // whether they stay in place too
    const TensorView& input = call.input();
    TensorView& output = call.outputs[0];
    Shape shape = logical_list(call.inputs[1], output, 1);
    const std::int64_t count = element_count(input.shape());
    for (int i = 0; i < std::min(input.rank(), output.rank()) && count > 0 && input.is_dynamic(); ++i) {
        if (std::int64_t& size = shape[output.logical_axis(i)]; size == 0)
            size = input.shape()[input.logical_axis(i)];
    }
    if (auto* open = std::ranges::find(shape, -1); open != shape.end()) {
        const double others = -std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies());
        *open = static_cast<std::int64_t>(static_cast<double>(count) / std::max(others, 1.0));
    }
    output.resize(shape);
    copy_run(call, input);
}

/// Pads a dynamic tensor with zeros, to its bounds.
template <typename Number>
void run_dynamic_expand(Call& call) {
    const ArrayOf<Number> array = call.input().load<Number>();
    if (!std::ranges::equal(array.shape, call.output().shape(), std::less_equal()))
        refuse("its input is larger than its output");
    call.write(
        generate<Number>(call.output().shape(), [&](const Index& index) { return array.at_or_zero(index); }));
}

/// Ones where a tensor at its bounds has real elements. The input is its real shape.
void run_dynamic_data_mask(Call& call) {
    const Shape real = logical_list(call.input(), call.output(), 1);
    call.write(generate(call.output().shape(),
                        [&](const Index& index) { return lies_within(index, real) ? 1 : 0; }));
}

/// Broadcasts both ways with the shape that the second input holds.
template <typename Number>
void run_dynamic_tile(Call& call) {
    call.attributes<TileAttributes>();
    ArrayOf<Number> array = call.input().load<Number>();
    Shape shape = logical_list(call.inputs[1], call.output(), 1);
    for (int axis = 0; axis < max_axes; ++axis) {
        if (shape[axis] == 1) shape[axis] = array.shape[axis];
    }
    call.outputs[0].resize(shape);
    if (element_count(shape) > 0) call.write(broadcast(std::move(array), shape));
}

void run_range(Call& call) {
    const double start = call.inputs[0].at({}), stop = call.inputs[1].at({}), step = call.inputs[2].at({});
    const double count = std::max(std::ceil((stop - start) / step), 0.0);
    if (step == 0 || !(count <= static_cast<double>(call.output().bounds()[0]))) {
        refuse("the range from {} to {} in steps of {} exceeds its bound of {} elements", start, stop, step,
               call.output().bounds()[0]);
    }
    Shape shape = scalar_shape;
    shape[0] = static_cast<std::int64_t>(count);
    call.outputs[0].resize(shape);
    call.write(
        generate(shape, [&](const Index& index) { return start + static_cast<double>(index[0]) * step; }));
}

/// The output has a row for each axis, the batch first.
void run_non_zero(Call& call) {
    const TensorView& input = call.input();
    if (!is_planar(input)) refuse("a permuted input is not modelled");
    const Array array = input.load();
    std::vector<Index> places;
    Index place{};
    for (const double value : array.values) {
        if (value != 0) places.push_back(place);
        advance(place, array.shape);
    }
    Shape shape = call.output().bounds();
    shape[0] = std::ssize(places);
    if (shape[1] > input.rank()) refuse("its output has more rows than its input has axes");
    call.outputs[0].resize(shape);
    call.write(generate(shape, [&](const Index& index) {
        return static_cast<double>(places[index[0]][shape[1] - 1 - index[1]]);
    }));
}

/// The second input follows the real elements of the first.
template <typename Number>
void run_concat(Call& call) {
    const auto [first_offset, offset] = call.attributes<ConcatAttributes>().offsets;
    if (std::ranges::any_of(first_offset, std::identity()) ||
        std::ranges::count_if(offset, std::identity()) != 1)
        refuse("joining along several axes is not modelled");
    const int axis = call.output().axis(std::ranges::find_if(offset, std::identity()) - offset.begin());
    const ArrayOf<Number> first = call.inputs[0].load<Number>(), second = call.inputs[1].load<Number>();
    Shape shape = first.shape;
    shape[axis] = second.shape[axis];
    if (shape != second.shape) refuse("its inputs differ along an axis that it does not join");
    shape[axis] += first.shape[axis];
    call.outputs[0].resize(shape);
    call.write(generate<Number>(shape, [&](Index index) {
        if (index[axis] < first.shape[axis]) return first.at(index);
        index[axis] -= first.shape[axis];
        return second.at(index);
    }));
}

/// A reorder that moves only axes of size 1.
void run_permute_cast(Call& call) {
    call.attributes<ReorderAttributes>();
    copy_run(call, call.input());
}

void run_conditional_copy(Call& call) { copy_run(call, call.inputs[call.input().at({}) != 0 ? 1 : 2]); }

/// The inputs are whether the loop starts, whether it goes on after each turn, and the results of all turns.
void run_loop_select(Call& call) {
    call.attributes<LoopSelectAttributes>();
    if (call.input().at({}) == 0) refuse("a loop that does not start is not modelled");
    const std::vector<double> goes_on = call.inputs[1].load().values;
    const auto last_turn = std::find(goes_on.begin(), goes_on.end() - 1, 0) - goes_on.begin();
    copy_run(call, call.inputs[2], last_turn * element_count(call.output().shape()));
}

}  // namespace

const Family families::shapes{
    {"concat", by_type<run_concat<double>, run_concat<Whole>>, 2},
    {"conditional_copy", run_conditional_copy, 3},
    {"dynamic_data_mask", run_dynamic_data_mask},
    {"dynamic_expand", by_type<run_dynamic_expand<double>, run_dynamic_expand<Whole>>},
    {"dynamic_reshape", run_dynamic_reshape, 2},
    {"dynamic_tile", by_type<run_dynamic_tile<double>, run_dynamic_tile<Whole>>, 2},
    {"loop_select", run_loop_select, 3},
    {"non_zero", run_non_zero},
    {"permute_cast", run_permute_cast},
    {"range", run_range, 3},
    {"shape_of", run_shape_of},
};

}  // namespace vpu::kernels
