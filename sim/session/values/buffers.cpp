#include "sim/session/values/buffers.h"

#include <algorithm>
#include <cstring>

#include "models/support/error.h"
#include "models/values/float8.h"

namespace vpu {
namespace {

std::uint64_t encode_element(const Tensor& tensor, std::int64_t index, DataType type) {
    if (!is_float(type)) return tensor.integer_at(index);
    if (type == DataType::f64) return std::bit_cast<std::uint64_t>(tensor.real_at(index));
    const auto value = static_cast<float>(tensor.real_at(index));
    if (is_f8(type)) return to_f8(type, value);
    if (type == DataType::f32) return std::bit_cast<std::uint32_t>(value);
    return type == DataType::f16 ? to_f16(value) : to_bf16(value);
}

/// From the device's bits to those of `element_type_of`.
std::uint64_t widen_element(std::uint64_t raw, const BlobTensor& buffer) {
    const DataType type = buffer.type;
    if (buffer.is_boolean) return raw != 0 ? 1 : 0;
    if (is_f8(type)) return std::bit_cast<std::uint32_t>(from_f8(type, raw));
    if (type == DataType::bf16) return raw << 16;
    const int unused_bits = 64 - bits(type);
    raw <<= unused_bits;
    return is_signed(type) ? static_cast<std::int64_t>(raw) >> unused_bits : raw >> unused_bits;
}

/// Whether the buffer holds the tensor's own bytes, in their order.
bool is_stored_alike(const BlobTensor& buffer, ElementType type) {
    if (buffer.is_boolean || type != element_type_of(buffer) || type.bytes * 8 != bits(buffer.type))
        return false;
    std::int64_t dense_bits = bits(buffer.type);
    for (std::size_t axis = buffer.shape.size(); axis-- > 0; dense_bits *= buffer.shape[axis]) {
        if (buffer.shape[axis] > 1 && buffer.strides_bits[axis] != dense_bits) return false;
    }
    return true;
}

}  // namespace

ElementType element_type_of(const BlobTensor& buffer) {
    using enum ElementType::Kind;
    const DataType type = buffer.type;
    if (type == DataType::unknown)
        refuse("the type of '{}' is {}, which a tensor cannot be given or returned in", buffer.name,
               name(type));
    if (buffer.is_boolean) return {boolean, 1};
    if (is_float(type)) return {real, type == DataType::bf16 || is_f8(type) ? 4 : bits(type) / 8};
    return {is_signed(type) ? integer : natural, divide_up(bits(type), 8)};
}

BlobTensor packed_as(BlobTensor buffer, const Shape& shape) {
    if (shape.empty()) return buffer;
    buffer.shape = shape;
    std::int64_t stride_bits = bits(buffer.type);
    for (std::size_t axis = shape.size(); axis-- > 0; stride_bits *= shape[axis])
        buffer.strides_bits[axis] = stride_bits;
    return buffer;
}

bool is_within_bounds(const Shape& shape, const BlobTensor& buffer) {
    if (shape.size() != buffer.shape.size()) return false;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const std::int64_t least = buffer.is_dynamic_along(axis) ? 0 : buffer.shape[axis];
        if (shape[axis] < least || shape[axis] > buffer.shape[axis]) return false;
    }
    return true;
}

Shape batched_shape(const BlobTensor& buffer, int items) {
    Shape shape = buffer.shape;
    if (items > 1 && shape.empty()) shape.push_back(1);
    if (items > 1) shape.front() *= items;
    return shape;
}

Tensor tensor_for(const BlobTensor& buffer, int items) {
    Tensor tensor{buffer.name, element_type_of(buffer), batched_shape(buffer, items)};
    tensor.bytes.resize(element_count(tensor.shape) * tensor.type.bytes);
    return tensor;
}

void write_buffer(const Tensor& tensor, std::int64_t item, const BlobTensor& buffer,
                  std::span<std::uint8_t> memory) {
    const std::int64_t count = element_count(buffer.shape);
    if (is_stored_alike(buffer, tensor.type)) {
        const std::int64_t size = count * tensor.type.bytes;
        std::copy_n(tensor.bytes.begin() + item * size, size, memory.begin());
        return;
    }
    const int width = bits(buffer.type);
    for_each_element(buffer.shape, buffer.strides_bits, [&](std::int64_t index, std::int64_t bit) {
        const std::uint64_t raw = encode_element(tensor, item * count + index, buffer.type);
        std::uint8_t& first = memory[bit / 8];
        if (width >= 8) {
            std::memcpy(&first, &raw, width / 8);
        } else {
            const unsigned mask = ((1U << width) - 1) << bit % 8;
            first = (first & ~mask) | (raw << bit % 8 & mask);
        }
    });
}

void read_buffer(Bytes memory, const BlobTensor& buffer, std::int64_t item, Tensor& tensor) {
    const std::int64_t count = element_count(buffer.shape);
    const std::int64_t size = count * tensor.type.bytes;
    tensor.bytes.resize(std::max(std::ssize(tensor.bytes), (item + 1) * size));
    if (is_stored_alike(buffer, tensor.type)) {
        std::copy_n(memory.begin(), size, tensor.bytes.begin() + item * size);
        return;
    }
    for_each_element(buffer.shape, buffer.strides_bits, [&](std::int64_t index, std::int64_t bit) {
        std::uint64_t raw = 0;
        std::memcpy(&raw, &memory[bit / 8], divide_up(bits(buffer.type), 8));
        raw = widen_element(raw >> bit % 8, buffer);
        std::memcpy(&tensor.bytes[(item * count + index) * tensor.type.bytes], &raw, tensor.type.bytes);
    });
}

}  // namespace vpu
