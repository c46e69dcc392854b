#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace vpu {

/// An element's type, as NumPy has them.
struct ElementType {
    enum class Kind : char { boolean = 'b', integer = 'i', natural = 'u', real = 'f' };

    Kind kind = Kind::real;
    int bytes = 4;

    [[nodiscard]] bool is_real() const { return kind == Kind::real; }
    bool operator==(const ElementType&) const = default;
};

/// As in `f16`, `i64`, `bool`.
std::string name(ElementType type);

using Shape = std::vector<std::int64_t>;

std::int64_t element_count(const Shape& shape);

/// As in `1x3x224x224`, or `scalar`.
std::string shape_text(const Shape& shape);

/// The same with `..` before each size that is a bound, which has its bit set: `..8x3x224x224`.
std::string bounds_text(const Shape& shape, unsigned dynamic_axes);

/// An array in the caller's memory: dense, last axis innermost, in the host's byte order.
struct Tensor {
    std::string name;
    ElementType type;
    Shape shape;
    std::vector<std::uint8_t> bytes;

    [[nodiscard]] double real_at(std::int64_t index) const;

    /// Of a tensor that is not real. A u64 above the range of the result comes out negative.
    [[nodiscard]] std::int64_t integer_at(std::int64_t index) const;
};

/// Calls `visit(index, offset)` for each element, last axis fastest. `offset` sums position times stride.
template <typename Visitor>
void for_each_element(const Shape& shape, const std::vector<std::int64_t>& strides, Visitor&& visit) {
    Shape position(shape.size());
    const std::int64_t count = element_count(shape);
    for (std::int64_t index = 0, offset = 0; index < count; ++index) {
        visit(index, offset);
        for (std::size_t axis = shape.size(); axis-- > 0;) {
            offset += strides[axis];
            if (++position[axis] < shape[axis]) break;
            offset -= strides[axis] * shape[axis];
            position[axis] = 0;
        }
    }
}

}  // namespace vpu
