#pragma once

#include <array>
#include <string_view>

#include "models/isa/data_type.h"

// The records of a blob's metadata section, as they are stored.
namespace vpu::metadata {

constexpr std::size_t max_rank = 8;

/// Ends the compatibility text of a blob with wide descriptors.
constexpr std::string_view wide_mark = ";wide=1";

/// The metadata and platform sections are chains of arrays. Offsets count from the section's start.
struct ArrayHeader {
    std::uint64_t data, next, count, element_bytes;
};

using FixedText = std::array<char, 256>;

struct Identification {
    FixedText platform, network;
};

struct Resources {
    std::uint32_t cmx_bytes;
    std::array<std::uint8_t, 6> reserved;
    std::uint8_t tiles, barriers;
};

struct TensorRecord {
    std::uint64_t element_bits;
    std::array<std::uint64_t, max_rank> strides_bits;
    std::array<std::uint32_t, max_rank> dimensions;
    FixedText name;
    std::uint64_t order;  ///< a hex digit per axis, from 1, outermost first
    std::uint32_t type, rank, stride_count, flags;
};
static_assert(sizeof(TensorRecord) == 384);

/// By their codes.
constexpr std::array tensor_types = [] {
    using enum DataType;
    return std::array{unknown, f64, f32, f16, f8e5m2, u64, u32,     u16, u8,   i64, i32,
                      i16,     i8,  i4,  i2,  nf4,    u1,  unknown, u2,  bf16, u4,  f8e4m3};
}();

}  // namespace vpu::metadata
