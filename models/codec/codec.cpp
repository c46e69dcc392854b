#include "models/codec/codec.h"

namespace vpu {

std::string_view name(WeightCodec codec) {
    return codec == WeightCodec::bitcompactor ? "bitcompactor" : "vivante";
}

std::optional<WeightCodec> codec_named(std::string_view name) {
    for (const WeightCodec codec : {WeightCodec::bitcompactor, WeightCodec::vivante}) {
        if (vpu::name(codec) == name) return codec;
    }
    return std::nullopt;
}

}  // namespace vpu
