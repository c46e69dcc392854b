#include <algorithm>
#include <numeric>

#include "models/isa/kernel_attributes.h"
#include "models/support/error.h"
#include "sim/compiler/instructions/lowering.h"

// GatherElements; GatherND and ScatterND, in the form that exporters write for reading and assigning slices.
namespace vpu::compiler::lowering {
namespace {

/// Each line along the axis is a row of the kernel, which has a row of indices to itself.
void lower_gather_elements(Lowering& lowering, const Node& node) {
    View data = lowering.stored(node, 0);
    View indices = lowering.operand(node, 1);
    const int axis = axis_in(node.number("axis", 0), data.rank());
    if (std::max(data.shape[axis], indices.shape[axis]) > max_row_elements)
        refuse("its axis has more than {} elements", max_row_elements);
    for (int other = 0; other < data.rank(); ++other) {
        if (other != axis) data = data.sliced(other, 0, indices.shape[other]);
    }

    // Swapping two axes undoes itself.
    Axes axis_last(data.rank());
    std::iota(axis_last.begin(), axis_last.end(), 0);
    std::swap(axis_last[axis], axis_last.back());
    indices = indices.transposed(axis_last);
    const std::int64_t rows = volume(indices.shape) / indices.shape.back();
    const auto in_rows = [&](const View& view) {
        const Shape shape{rows, 1, view.shape.back()};
        return lowering.arrange(lowering.reshape(view, shape), Layout::block(shape));
    };
    const View lines = in_rows(data.transposed(axis_last)), places = in_rows(indices);
    const View found = lowering.allocate(Layout::block(places.shape), lowering.format(lines));
    lowering.emit({lines.tensor, places.tensor}, found.tensor,
                  KernelCall{"gather_elements", encoded(kernels::OneInteger{0}), KernelCall::Cut::rows});
    lowering.define(node, lowering.reshape(found, indices.shape).transposed(axis_last));
}

/// The elements of `data` that the node's indices name, which must be constant and evenly spaced.
View indexed(const Lowering& lowering, const Node& node, const View& data) {
    const std::vector<std::int64_t> indices = lowering.integers(node, 1);
    Shape grid = lowering.input(node, 1).shape;
    const std::int64_t depth = grid.back();
    grid.pop_back();
    const auto offset_of = [&](std::int64_t tuple) {
        std::int64_t offset = data.offset;
        for (std::int64_t axis = 0; axis < depth; ++axis) {
            const std::int64_t index = indices.at(tuple * depth + axis), size = data.shape[axis];
            if (index < -size || index >= size) refuse("index {} is outside an axis of size {}", index, size);
            offset += (index < 0 ? index + size : index) * data.strides[axis];
        }
        return offset;
    };
    const View tuples = dense_view(grid);
    View view{data.tensor, offset_of(0), grid, Shape(grid.size())};
    for (int axis = 0; axis < view.rank(); ++axis)
        view.strides[axis] = grid[axis] > 1 ? offset_of(tuples.strides[axis]) - view.offset : 0;
    for_each_element(move_between(view, tuples), [&](std::int64_t offset, std::int64_t tuple) {
        if (offset != offset_of(tuple)) refuse("its indices are not evenly spaced");
    });
    view.shape.insert(view.shape.end(), data.shape.begin() + depth, data.shape.end());
    view.strides.insert(view.strides.end(), data.strides.begin() + depth, data.strides.end());
    return view;
}

void lower_gather_nd(Lowering& lowering, const Node& node) {
    lowering.define(node, indexed(lowering, node, lowering.stored(node, 0)));
}

/// No two moves may write the same bytes, so the updates get a tensor of their own, and a kernel selects.
void lower_scatter_nd(Lowering& lowering, const Node& node) {
    if (node.attribute<std::string>("reduction", "none") != "none") refuse("reductions are not supported");
    const Value& result = lowering.output(node);
    if (result.shape.empty()) refuse("its data has no axis");
    const auto plain = [&](std::size_t index) {
        const View view = lowering.operand(node, index);
        return is_wide_integer(result.type) ? view : lowering.to_half(view);
    };
    const View data = plain(0), updates = plain(2);

    const View dense = indexed(lowering, node, dense_view(data.shape));
    if (dense.shape != updates.shape) refuse("its updates do not fit its indices");
    std::vector<std::int64_t> is_updated(volume(data.shape));
    for_each_element(move_between(dense, dense), [&](std::int64_t place, std::int64_t /*same*/) {
        if (is_updated[place]++ > 0) refuse("it updates an element twice");
    });
    if (std::ranges::any_of(dense.strides, [](std::int64_t stride) { return stride < 0; }))
        refuse("its indices run backwards");

    const View spread = lowering.allocate_dense(data.shape, lowering.format(updates));
    lowering.tensor(spread).starts_filled = true;
    lowering.copy(updates, dense.in(spread.tensor));
    const View choice = lowering.constant(data.shape, is_updated, DataType::u8);
    lowering.define(node, map_elements(lowering, "eltwise_select", {choice, spread, data}, result.type));
}

}  // namespace

const Operators indexing_operators{{"GatherElements", lower_gather_elements},
                                   {"GatherND", lower_gather_nd},
                                   {"ScatterND", lower_scatter_nd}};

}  // namespace vpu::compiler::lowering
