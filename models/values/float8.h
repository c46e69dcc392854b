#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "models/isa/data_type.h"
#include "models/values/float16.h"

// E5M2 is the upper byte of an fp16. E4M3 has no infinity, and its only NaNs are the codes 0x7F and 0xFF.

namespace vpu {

constexpr float max_f8(DataType type) { return type == DataType::f8e5m2 ? 57344 : 448; }

constexpr float from_f8(DataType type, std::uint8_t code) {
    if (type == DataType::f8e5m2) return from_f16(code << 8);
    if ((code & 0x7F) == 0x7F) return std::numeric_limits<float>::quiet_NaN();
    return from_f16((code & 0x80) << 8 | (code & 0x7F) << 7) * 0x1p8F;
}

/// Rounds to nearest, with ties to even. Too large a value becomes the largest, unless it is an infinity that
/// the type has.
inline std::uint8_t to_f8(DataType type, float value) {
    if (std::isnan(value)) return 0x7F;
    const bool is_e5m2 = type == DataType::f8e5m2;
    const int sign = std::signbit(value) ? 0x80 : 0;
    if (is_e5m2 && std::isinf(value)) return sign | 0x7C;
    const int mantissa_bits = is_e5m2 ? 2 : 3, least_exponent = is_e5m2 ? -14 : -6;
    const float magnitude = std::min(std::abs(value), max_f8(type));
    const int exponent = std::max(std::ilogb(magnitude), least_exponent);
    // The leading one, and any carry from rounding, count towards the exponent.
    const auto steps = static_cast<int>(std::nearbyint(std::ldexp(magnitude, mantissa_bits - exponent)));
    return sign | (((exponent - least_exponent) << mantissa_bits) + steps);
}

/// What the codes of nf4 stand for: quantiles of a normal distribution.
constexpr std::array nf4_values{
    -1.0F,      -0.6961928F, -0.52507305F, -0.3949175F, -0.28444138F, -0.18477343F, -0.09105004F, 0.0F,
    0.0795803F, 0.1609302F,  0.2461123F,   0.33791524F, 0.44070983F,  0.562617F,    0.72295684F,  1.0F};

inline std::uint8_t to_nf4(float value) {
    const auto distance = [&](float level) { return std::abs(level - std::clamp(value, -1.0F, 1.0F)); };
    return std::ranges::min_element(nf4_values, {}, distance) - nf4_values.begin();
}

}  // namespace vpu
