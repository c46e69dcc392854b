#pragma once

#include <cstdint>

namespace vpu {

/// An NPU generation, by the number that Intel's compiler gives it.
enum class Platform : std::uint16_t { npu3720 = 3720, npu4000 = 4000, npu5010 = 5010, npu5020 = 5020 };

/// The one whose descriptors the encoders write, and so the reference compiler's target.
constexpr Platform encoded_platform = Platform::npu4000;

constexpr int number(Platform platform) { return static_cast<int>(platform); }

enum class EngineKind : std::uint8_t { dma, dpu, shave, firmware };

/// The tile mask of a CMX address has six bits.
constexpr int max_tiles = 6;
constexpr int shaves_per_tile = 2;

}  // namespace vpu
