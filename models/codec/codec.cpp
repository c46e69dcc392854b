#include "models/codec/codec.h"

#include "models/codec/bitcompactor.h"
#include "models/codec/vivante.h"
#include "models/isa/traits.h"
#include "models/support/error.h"

namespace vpu {
namespace {

void check_mode(const CodecMode& mode) {
    if (mode.fp16 && !traits(mode.platform).has_fp16_codec)
        refuse("BitCompactor has no fp16 mode on {}", number(mode.platform));
}

}  // namespace

std::string_view name(WeightCodec codec) {
    return codec == WeightCodec::bitcompactor ? "bitcompactor" : "vivante";
}

std::optional<WeightCodec> codec_named(std::string_view name) {
    for (const WeightCodec codec : {WeightCodec::bitcompactor, WeightCodec::vivante}) {
        if (vpu::name(codec) == name) return codec;
    }
    return std::nullopt;
}

std::vector<std::uint8_t> compress(WeightCodec codec, Bytes bytes, const CodecMode& mode) {
    if (codec == WeightCodec::vivante) return vivante::encode(bytes, vivante::choose_book(bytes));
    check_mode(mode);
    if (!mode.fp16) return bitcompactor::encode(bytes, mode.platform);
    std::vector<std::uint8_t> halves(bytes.begin(), bytes.end());
    bitcompactor::split_halves(halves);
    return bitcompactor::encode(halves, mode.platform);
}

std::vector<std::uint8_t> decompress(WeightCodec codec, Bytes stream, std::uint64_t expanded_bytes,
                                     const CodecMode& mode, const FieldSink& sink) {
    if (codec == WeightCodec::vivante) return vivante::decode(stream, expanded_bytes, sink);
    check_mode(mode);
    std::vector<std::uint8_t> bytes = bitcompactor::decode(stream, expanded_bytes, mode.platform, sink);
    if (mode.fp16) bitcompactor::join_halves(bytes);
    return bytes;
}

}  // namespace vpu
