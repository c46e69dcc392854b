#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "models/codec/codec.h"
#include "models/isa/traits.h"
#include "sim/compiler/ir/graph.h"
#include "sim/input/workload.h"
#include "sim/session/session.h"

namespace vpu {

/// Bytes that would be one compressed stream: a transfer of a blob, or a tensor of a model.
struct WeightBuffer {
    std::uint64_t bytes = 0;
    /// Read on demand, so that a large model is never in memory twice. Borrows from the blob or the graph.
    std::function<std::vector<std::uint8_t>()> read;
};

struct ZeroCount {
    std::uint64_t zeros = 0, weights = 0;

    /// Empty if no weight was counted.
    [[nodiscard]] std::optional<double> sparsity() const {
        if (weights == 0) return std::nullopt;
        return static_cast<double>(zeros) / static_cast<double>(weights);
    }
};

struct LayerWeights {
    std::string name, type;
    DataType element = DataType::unknown;
    std::vector<WeightBuffer> buffers;
    ZeroCount count;

    [[nodiscard]] CodecMode mode(Platform platform) const {
        return {platform,
                traits(platform).has_fp16_codec && (element == DataType::f16 || element == DataType::bf16)};
    }
};

struct NetworkWeights {
    std::string path;
    Platform platform = encoded_platform;
    std::vector<LayerWeights> layers;  ///< those that have weights; a shared buffer counts for the first
    std::vector<std::string> notices;
};

/// The constants that each layer's DMAs bring into CMX. Simulates each blob to find them.
NetworkWeights weights_of(const Workload& workload);

/// The constant operands of convolutions, matrix products and gathers, as the NPU would store their values.
NetworkWeights weights_of(const compiler::Graph& graph, const std::string& path, Platform platform);

}  // namespace vpu
