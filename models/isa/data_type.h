#pragma once

#include <cstdint>
#include <string_view>

namespace vpu {

enum class DataType : std::uint8_t {
    unknown,
    f32,
    f16,
    bf16,
    f8e4m3,
    i64,
    u64,
    i32,
    u32,
    i16,
    u16,
    i8,
    u8,
    i4,
    u4,
    nf4,
    i2,
    u2,
    u1,
    f8e5m2,
    f64,
    f8 = f8e4m3  ///< where only the width matters
};

constexpr int bits(DataType type) {
    using enum DataType;
    switch (type) {
        case f64:
        case i64:
        case u64: return 64;
        case f32:
        case i32:
        case u32: return 32;
        case f16:
        case bf16:
        case i16:
        case u16: return 16;
        case i4:
        case u4:
        case nf4: return 4;
        case i2:
        case u2: return 2;
        case u1: return 1;
        default: return 8;
    }
}

constexpr bool is_f8(DataType type) { return type == DataType::f8e4m3 || type == DataType::f8e5m2; }

constexpr bool is_float(DataType type) {
    using enum DataType;
    return type == f64 || type == f32 || type == f16 || type == bf16 || is_f8(type);
}

/// Of an integer type.
constexpr bool is_signed(DataType type) {
    using enum DataType;
    return type == i64 || type == i32 || type == i16 || type == i8 || type == i4 || type == i2;
}

std::string_view name(DataType type);

}  // namespace vpu
