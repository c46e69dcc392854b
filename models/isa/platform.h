#pragma once

#include <cstdint>

namespace vpu {

/// An NPU generation, by the number that Intel's compiler gives it.
enum class Platform : std::uint16_t { npu3720 = 3720, npu4000 = 4000, npu5010 = 5010, npu5020 = 5020 };

/// The first whose descriptors the encoders write, and the reference compiler's usual target.
constexpr Platform encoded_platform = Platform::npu4000;

constexpr int number(Platform platform) { return static_cast<int>(platform); }

enum class EngineKind : std::uint8_t { dma, dpu, shave, firmware };

/// A real CMX address has a bit for each of six tiles, and a wide one (`wide_layout.h`) for sixteen.
constexpr int real_max_tiles = 6, max_tiles = 16;
using TileMask = std::uint16_t;

constexpr int shaves_per_tile = 2;

}  // namespace vpu
