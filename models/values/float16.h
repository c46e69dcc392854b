#pragma once

#include <bit>
#include <cstdint>

// Conversions round to nearest, with ties to even.

namespace vpu {

constexpr float max_f16 = 65504;

constexpr float from_f16(std::uint16_t half) {
    const std::uint32_t sign = (half & 0x8000U) << 16;
    const std::uint32_t rest = (half & 0x7FFFU) << 13;
    if (rest >= 0x0F80'0000U) return std::bit_cast<float>(sign | 0x7F80'0000U | rest);
    // The product moves the exponent to its place and normalises subnormals.
    return std::bit_cast<float>(sign | std::bit_cast<std::uint32_t>(std::bit_cast<float>(rest) * 0x1p112F));
}

/// Too large a value becomes infinite.
constexpr std::uint16_t to_f16(float value) {
    const std::uint32_t sign = std::bit_cast<std::uint32_t>(value) >> 16 & 0x8000U;
    const std::uint32_t rest = std::bit_cast<std::uint32_t>(value) & 0x7FFF'FFFFU;
    if (rest >= 0x4780'0000U) return sign | (rest > 0x7F80'0000U ? 0x7E00U : 0x7C00U);
    // Adding 0.5 leaves a subnormal's rounded mantissa in the low bits.
    if (rest < 0x3880'0000U)
        return sign | (std::bit_cast<std::uint32_t>(std::bit_cast<float>(rest) + 0.5F) & 0x7FFU);
    return sign | (rest - 0x3800'0000U + 0xFFFU + (rest >> 13 & 1)) >> 13;
}

constexpr float from_bf16(std::uint16_t half) { return std::bit_cast<float>(std::uint32_t{half} << 16); }

constexpr std::uint16_t to_bf16(float value) {
    const auto word = std::bit_cast<std::uint32_t>(value);
    if ((word & 0x7FFF'FFFFU) > 0x7F80'0000U) return word >> 16 | 0x40U;
    return (word + 0x7FFFU + (word >> 16 & 1)) >> 16;
}

}  // namespace vpu
