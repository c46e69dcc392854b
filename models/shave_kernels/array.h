#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "models/isa/shave_descriptor.h"
#include "models/values/thread_pool.h"

// Axes are numbered as in memory, innermost first. Those beyond a tensor's rank have size 1.

namespace vpu::kernels {

constexpr int max_axes = ShaveTensor::max_rank;

using Index = std::array<std::int64_t, max_axes>;
using Shape = Index;
using AxisSet = unsigned;  ///< a bit per axis
using Values = std::span<double>;

constexpr Shape scalar_shape{1, 1, 1, 1, 1, 1, 1, 1};

std::int64_t element_count(const Shape& shape);

/// Steps to the next index in memory order; false after the last.
bool advance(Index& index, const Shape& shape);

/// A negative index counts from the end.
inline std::int64_t resolve_index(double index, std::int64_t size) {
    return static_cast<std::int64_t>(index) + (index < 0 ? size : 0);
}

/// The same, but refuses an index outside the axis.
std::int64_t checked_index(double index, std::int64_t size);

/// A kernel's working copy of a tensor. A double holds every element type exactly, but for the largest i64.
struct Array {
    explicit Array(const Shape& sizes) : shape(sizes), values(element_count(sizes)) {}

    /// Refuses an index outside the shape.
    [[nodiscard]] std::size_t position(const Index& index) const;
    [[nodiscard]] double at(const Index& index) const { return values[position(index)]; }
    double& at(const Index& index) { return values[position(index)]; }

    Shape shape;
    std::vector<double> values;
};

Array generate(const Shape& shape, const std::function<double(const Index&)>& element);

/// Repeats the array along its axes of size 1.
Array broadcast(Array array, const Shape& shape);

/// A group is the elements that differ only along `axes`. Each is changed in place.
void transform_groups(Array& array, AxisSet axes, ThreadPool& pool,
                      const std::function<void(Values)>& change);

/// The result has size 1 along `axes`.
Array reduce_groups(const Array& array, AxisSet axes, const std::function<double(Values)>& reduce);

}  // namespace vpu::kernels
