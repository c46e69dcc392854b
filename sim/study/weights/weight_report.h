#pragma once

#include <array>

#include "sim/study/weights/layer_weights.h"

namespace vpu {

constexpr std::array weight_codecs{WeightCodec::bitcompactor, WeightCodec::vivante};

struct WeightSizes {
    std::string name, type;
    DataType element = DataType::unknown;
    std::uint64_t bytes = 0;
    std::optional<double> sparsity;
    std::array<std::uint64_t, weight_codecs.size()> compressed_bytes{};
};

struct WeightReport {
    std::string path;
    Platform platform = encoded_platform;
    std::vector<WeightSizes> layers;
    WeightSizes total;  ///< its sparsity weighs the layers by their bytes
    std::vector<std::string> notices;
};

/// Compresses every buffer with every codec.
WeightReport measure_weights(const NetworkWeights& network);

}  // namespace vpu
