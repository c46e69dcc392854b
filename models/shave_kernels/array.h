#pragma once

#include <algorithm>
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
using Whole = std::int64_t;  ///< for integers, since a double rounds those beyond 2^53

constexpr Whole largest_exact_whole = Whole{1} << 53;  ///< in a double

constexpr Shape scalar_shape{1, 1, 1, 1, 1, 1, 1, 1};

std::int64_t element_count(const Shape& shape);

/// Steps to the next index in memory order; false after the last.
bool advance(Index& index, const Shape& shape);

/// Truncates a value from a tensor. One that is huge or no number gives an index outside every axis.
inline std::int64_t whole_part(double value) {
    return static_cast<std::int64_t>(value > -0x1p40 ? std::min(value, 0x1p40) : -0x1p40);
}

/// A negative index counts from the end.
inline std::int64_t resolve_index(double index, std::int64_t size) {
    return whole_part(index) + (index < 0 ? size : 0);
}

/// The same, but refuses an index outside the axis.
std::int64_t checked_index(double index, std::int64_t size);

std::size_t position_in(const Shape& shape, const Index& index);

inline bool lies_within(const Index& index, const Shape& shape) {
    return std::ranges::equal(
        index, shape, [](std::int64_t place, std::int64_t size) { return place >= 0 && place < size; });
}

/// A kernel's working copy of a tensor. `Number` is `double` or `Whole`.
template <typename Number>
struct ArrayOf {
    explicit ArrayOf(const Shape& sizes) : shape(sizes), values(element_count(sizes)) {}

    /// Refuses an index outside the shape.
    [[nodiscard]] std::size_t position(const Index& index) const { return position_in(shape, index); }
    [[nodiscard]] Number at(const Index& index) const { return values[position(index)]; }
    Number& at(const Index& index) { return values[position(index)]; }

    /// As if the array were surrounded by zeros.
    [[nodiscard]] Number at_or_zero(const Index& index) const {
        return lies_within(index, shape) ? at(index) : 0;
    }

    Shape shape;
    std::vector<Number> values;
};

using Array = ArrayOf<double>;

/// It takes no part in deducing a template's arguments, so a lambda can be given for it.
template <typename Signature>
using Callback = const std::type_identity_t<std::function<Signature>>&;

template <typename Number = double>
ArrayOf<Number> generate(const Shape& shape, Callback<Number(const Index&)> element) {
    ArrayOf<Number> result(shape);
    Index index{};
    for (Number& value : result.values) {
        value = element(index);
        advance(index, shape);
    }
    return result;
}

/// Repeats the array along its axes of size 1.
template <typename Number>
ArrayOf<Number> broadcast(ArrayOf<Number> array, const Shape& shape);

/// A group is the elements that differ only along `axes`. Each is changed in place.
template <typename Number>
void transform_groups(ArrayOf<Number>& array, AxisSet axes, ThreadPool& pool,
                      Callback<void(std::span<Number>)> change);

/// The result has size 1 along `axes`.
template <typename Number>
ArrayOf<Number> reduce_groups(const ArrayOf<Number>& array, AxisSet axes,
                              Callback<Number(std::span<Number>)> reduce);

}  // namespace vpu::kernels
