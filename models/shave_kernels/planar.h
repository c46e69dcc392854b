#pragma once

#include "models/shave_kernels/registry.h"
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

}  // namespace vpu::kernels
