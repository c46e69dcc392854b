#pragma once

#include "models/shave_kernels/registry.h"
#include "models/shave_kernels/tensor_view.h"
#include "models/support/error.h"

// For kernels whose axes have fixed meanings. Whatever a tensor's layout, its planar copy has the operator's
// last axis innermost, so an image is indexed by {x, y, channel, batch}.
namespace vpu::kernels {

/// Where memory has the planar copy's axis.
inline int memory_axis(const TensorView& tensor, int planar_axis) {
    return tensor.logical_axis(tensor.rank() - 1 - planar_axis);
}

inline bool is_planar(const TensorView& tensor) {
    for (int axis = 0; axis < tensor.rank(); ++axis) {
        if (memory_axis(tensor, axis) != axis) return false;
    }
    return true;
}

inline void require_planar(const TensorView& tensor) {
    if (!is_planar(tensor)) refuse("only planar tensors are modelled");
}

/// Reorders an index or a shape from the order of memory.
inline Index to_planar(const TensorView& tensor, const Index& in_memory) {
    Index result = in_memory;
    for (int axis = 0; axis < tensor.rank(); ++axis) result[axis] = in_memory[memory_axis(tensor, axis)];
    return result;
}

inline Shape planar_shape(const TensorView& tensor) { return to_planar(tensor, tensor.shape()); }

inline Array planar_copy(const TensorView& tensor) {
    if (is_planar(tensor)) return tensor.load();
    Array result(planar_shape(tensor));
    Index index{};
    for (const double value : tensor.load().values) {
        result.at(to_planar(tensor, index)) = value;
        advance(index, tensor.shape());
    }
    return result;
}

/// The same elements in another shape.
inline Array reshaped(Array array, const Shape& shape) {
    if (element_count(shape) != std::ssize(array.values))
        refuse("{} elements are given where {} are needed", array.values.size(), element_count(shape));
    array.shape = shape;
    return array;
}

/// Swaps the two innermost axes.
inline Array transposed_rows(const Array& array) {
    Shape shape = array.shape;
    std::swap(shape[0], shape[1]);
    return generate(shape, [&](Index index) {
        std::swap(index[0], index[1]);
        return array.at(index);
    });
}

inline void write_planar(Call& call, const Array& result, int output = 0) {
    const TensorView& tensor = call.output(output);
    if (is_planar(tensor)) return call.write(result, output);
    const Array planar = reshaped(result, planar_shape(tensor));
    call.write(
        generate(tensor.shape(), [&](const Index& index) { return planar.at(to_planar(tensor, index)); }),
        output);
}

inline void generate_planar(Call& call, Callback<double(const Index&)> element) {
    write_planar(call, generate(planar_shape(call.output()), element));
}

/// An array in the planar shape of an output.
inline Array blank_output(const Call& call, int output = 0, double filling = 0) {
    Array result(planar_shape(call.output(output)));
    result.values.assign(result.values.size(), filling);
    return result;
}

/// A copy of `tensor` with its axes where `layout` has them in memory, repeated to that tensor's shape.
/// The compiler leaves constants such as ranges and gains planar, whatever the layout of the data.
inline Array broadcast_like(const TensorView& tensor, const TensorView& layout) {
    if (tensor.rank() != layout.rank()) return broadcast(tensor.load(), layout.shape());
    std::array<int, max_axes> source_axes{};
    Shape shape = scalar_shape;
    for (int logical = 0; logical < layout.rank(); ++logical) {
        const int axis = layout.logical_axis(logical);
        source_axes.at(axis) = tensor.logical_axis(logical);
        shape.at(axis) = tensor.shape().at(source_axes.at(axis));
    }
    const auto element = [&](const Index& index) {
        Index source{};
        for (int axis = 0; axis < layout.rank(); ++axis) source[source_axes[axis]] = index[axis];
        return tensor.at(source);
    };
    return broadcast(generate(shape, element), layout.shape());
}

}  // namespace vpu::kernels
