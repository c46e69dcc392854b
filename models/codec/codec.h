#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "models/isa/address_map.h"

namespace vpu {

enum class WeightCodec : std::uint8_t { bitcompactor, vivante };

std::string_view name(WeightCodec codec);

/// Empty for any other name, such as the `none` that `dma.decompressor` takes.
std::optional<WeightCodec> codec_named(std::string_view name);

/// What both ends must agree on, because the stream does not say it. Only BitCompactor depends on it.
struct CodecMode {
    Platform platform = encoded_platform;
    bool fp16 = false;  ///< codes the low and high bytes of 16-bit values apart
};

/// Lossless for any bytes. The stream may be longer than they are.
std::vector<std::uint8_t> compress(WeightCodec codec, Bytes bytes, const CodecMode& mode = {});

/// Refuses a stream that is damaged, or does not expand to exactly `expanded_bytes`.
std::vector<std::uint8_t> decompress(WeightCodec codec, Bytes stream, std::uint64_t expanded_bytes,
                                     const CodecMode& mode = {});

}  // namespace vpu
