#pragma once

#include <span>

#include "sim/input/blob/blob.h"
#include "sim/input/tensor.h"

// Between the caller's tensors and the device's buffers, which have their own types and strides.

namespace vpu {

/// The NumPy type that holds every value of the device's. Refuses one that has none.
ElementType element_type_of(const BlobTensor& buffer);

/// A dynamic tensor's buffer as it is used at a shape within its bounds. An empty one changes nothing.
BlobTensor packed_as(BlobTensor buffer, const Shape& shape);

bool is_within_bounds(const Shape& shape, const BlobTensor& buffer);

/// A tensor of zeros for `items` of the buffer, which follow one another along the first axis.
Tensor tensor_for(const BlobTensor& buffer, int items = 1);

/// The shape of that tensor.
Shape batched_shape(const BlobTensor& buffer, int items);

/// The tensor must be of the buffer's kind, real or not. Reals are rounded.
void write_buffer(const Tensor& tensor, std::int64_t item, const BlobTensor& buffer,
                  std::span<std::uint8_t> memory);

/// The tensor must be one from `tensor_for`. Its bytes grow to hold the item.
void read_buffer(Bytes memory, const BlobTensor& buffer, std::int64_t item, Tensor& tensor);

}  // namespace vpu
