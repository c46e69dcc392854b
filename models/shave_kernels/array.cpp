#include "models/shave_kernels/array.h"

#include <algorithm>

#include "models/support/error.h"

namespace vpu::kernels {
namespace {

/// The positions of the elements whose index is zero outside `axes`.
std::vector<std::size_t> positions_along(const Shape& shape, AxisSet axes) {
    std::vector<std::size_t> positions{0};
    std::size_t stride = 1;
    for (int axis = 0; axis < max_axes; stride *= shape[axis++]) {
        if ((axes >> axis & 1) == 0) continue;
        const std::size_t inner = positions.size();
        positions.resize(inner * shape[axis]);
        for (std::size_t i = inner; i < positions.size(); ++i) positions[i] = positions[i - inner] + stride;
    }
    return positions;
}

}  // namespace

std::int64_t element_count(const Shape& shape) {
    std::int64_t product = 1;
    for (const std::int64_t size : shape) product *= size;
    return product;
}

bool advance(Index& index, const Shape& shape) {
    for (int axis = 0; axis < max_axes; ++axis) {
        if (++index[axis] < shape[axis]) return true;
        index[axis] = 0;
    }
    return false;
}

std::int64_t checked_index(double index, std::int64_t size) {
    const std::int64_t place = resolve_index(index, size);
    if (place < 0 || place >= size) refuse("index {} is outside an axis of size {}", index, size);
    return place;
}

std::size_t position_in(const Shape& shape, const Index& index) {
    std::int64_t result = 0;
    for (int axis = max_axes - 1; axis >= 0; --axis) {
        if (index[axis] < 0 || index[axis] >= shape[axis])
            refuse("index {} is outside an axis of size {}", index[axis], shape[axis]);
        result = result * shape[axis] + index[axis];
    }
    return result;
}

template <typename Number>
ArrayOf<Number> broadcast(ArrayOf<Number> array, const Shape& shape) {
    std::int64_t inner = 1;
    for (int axis = 0; axis < max_axes; inner *= shape[axis++]) {
        if (array.shape[axis] == shape[axis]) continue;
        if (array.shape[axis] != 1)
            refuse("an axis of size {} cannot be broadcast to {}", array.shape[axis], shape[axis]);
        std::vector<Number> repeated(array.values.size() * shape[axis]);
        for (auto from = array.values.begin(), to = repeated.begin(); to != repeated.end(); from += inner) {
            if (inner == 1) {
                to = std::fill_n(to, shape[axis], *from);
            } else {
                for (std::int64_t i = 0; i < shape[axis]; ++i) to = std::copy_n(from, inner, to);
            }
        }
        array.values = std::move(repeated);
    }
    array.shape = shape;
    return array;
}

template <typename Number>
void transform_groups(ArrayOf<Number>& array, AxisSet axes, ThreadPool& pool,
                      Callback<void(std::span<Number>)> change) {
    const std::vector<std::size_t> members = positions_along(array.shape, axes);
    const std::vector<std::size_t> starts = positions_along(array.shape, ~axes);
    const bool contiguous = members.back() + 1 == members.size();

    pool.for_ranges(starts.size(), 2 * members.size(),
                    [&](std::size_t first, std::size_t end, int /*thread*/) {
                        std::vector<Number> copy(contiguous ? 0 : members.size());
                        for (std::size_t group = first; group < end; ++group) {
                            const auto rest = std::span(array.values).subspan(starts[group]);
                            for (std::size_t i = 0; i < copy.size(); ++i) copy[i] = rest[members[i]];
                            change(contiguous ? rest.first(members.size()) : std::span(copy));
                            for (std::size_t i = 0; i < copy.size(); ++i) rest[members[i]] = copy[i];
                        }
                    });
}

template <typename Number>
ArrayOf<Number> reduce_groups(const ArrayOf<Number>& array, AxisSet axes,
                              Callback<Number(std::span<Number>)> reduce) {
    Shape shape = array.shape;
    for (int axis = 0; axis < max_axes; ++axis) {
        if ((axes >> axis & 1) != 0) shape[axis] = 1;
    }
    ArrayOf<Number> result(shape);
    const std::vector<std::size_t> members = positions_along(array.shape, axes);
    std::vector<Number> group(members.size());
    auto next = result.values.begin();
    for (const std::size_t start : positions_along(array.shape, ~axes)) {
        for (std::size_t i = 0; i < group.size(); ++i) group[i] = array.values[start + members[i]];
        *next++ = reduce(group);
    }
    return result;
}

template Array broadcast(Array, const Shape&);
template ArrayOf<Whole> broadcast(ArrayOf<Whole>, const Shape&);
template void transform_groups(Array&, AxisSet, ThreadPool&, Callback<void(Values)>);
template void transform_groups(ArrayOf<Whole>&, AxisSet, ThreadPool&, Callback<void(std::span<Whole>)>);
template Array reduce_groups(const Array&, AxisSet, Callback<double(Values)>);
template ArrayOf<Whole> reduce_groups(const ArrayOf<Whole>&, AxisSet, Callback<Whole(std::span<Whole>)>);

}  // namespace vpu::kernels
