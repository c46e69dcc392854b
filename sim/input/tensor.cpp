#include "sim/input/tensor.h"

#include <fmt/format.h>

#include <cstring>
#include <numeric>

#include "models/values/float16.h"

namespace vpu {
namespace {

template <typename Element>
Element element_at(const Tensor& tensor, std::int64_t index) {
    Element element{};
    std::memcpy(&element, &tensor.bytes[index * sizeof element], sizeof element);
    return element;
}

}  // namespace

std::string name(ElementType type) {
    if (type.kind == ElementType::Kind::boolean) return "bool";
    return fmt::format("{}{}", static_cast<char>(type.kind), type.bytes * 8);
}

std::int64_t element_count(const Shape& shape) {
    return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
}

std::string shape_text(const Shape& shape) {
    return shape.empty() ? "scalar" : fmt::format("{}", fmt::join(shape, "x"));
}

std::string bounds_text(const Shape& shape, unsigned dynamic_axes) {
    if (dynamic_axes == 0) return shape_text(shape);
    std::string text;
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
        text += fmt::format("{}{}{}", axis > 0 ? "x" : "", (dynamic_axes >> axis & 1) != 0 ? ".." : "",
                            shape[axis]);
    return text;
}

double Tensor::real_at(std::int64_t index) const {
    if (!type.is_real()) return static_cast<double>(integer_at(index));
    if (type.bytes == 2) return from_f16(element_at<std::uint16_t>(*this, index));
    return type.bytes == 4 ? element_at<float>(*this, index) : element_at<double>(*this, index);
}

std::int64_t Tensor::integer_at(std::int64_t index) const {
    std::uint64_t raw = 0;
    std::memcpy(&raw, &bytes[index * type.bytes], type.bytes);
    if (type.kind == ElementType::Kind::boolean) return raw != 0 ? 1 : 0;
    const int unused_bits = type.kind == ElementType::Kind::integer ? 64 - 8 * type.bytes : 0;
    return static_cast<std::int64_t>(raw << unused_bits) >> unused_bits;
}

}  // namespace vpu
