#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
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

/// A run of bits in a compressed stream, as the decoder read it.
struct StreamField {
    std::uint64_t first_bit = 0;
    int bits = 0;
    std::string_view name;  ///< points to a literal
    std::uint64_t value = 0;
    std::string meaning;  ///< empty where the value says it all
};

using FieldSink = std::function<void(const StreamField&)>;

/// Refuses a stream that is damaged, or does not expand to exactly `expanded_bytes`. A sink gets every field
/// in the order of the stream.
std::vector<std::uint8_t> decompress(WeightCodec codec, Bytes stream, std::uint64_t expanded_bytes,
                                     const CodecMode& mode = {}, const FieldSink& sink = {});

}  // namespace vpu
