#pragma once

#include <functional>
#include <string>

#include "models/codec/codec.h"

namespace vpu {

/// A run of bits in a compressed stream, as the decoder read it.
struct StreamField {
    std::uint64_t first_bit = 0;
    int bits = 0;
    std::string_view name;  ///< points to a literal
    std::uint64_t value = 0;
    std::string meaning;  ///< empty where the value says it all
};

using FieldSink = std::function<void(const StreamField&)>;

/// `decompress`, which gives the sink every field in the order of the stream.
std::vector<std::uint8_t> decompress(WeightCodec codec, Bytes stream, std::uint64_t expanded_bytes,
                                     const CodecMode& mode, const FieldSink& sink);

}  // namespace vpu
