#pragma once

#include "models/shave_kernels/tensor_view.h"

namespace vpu::kernels {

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
