#pragma once

#include "models/timeline/events.h"
#include "models/values/memories.h"
#include "sim/analysis/layer.h"
#include "sim/study/weights/layer_weights.h"

namespace vpu {

/// CMX as the transfers of constants alone leave it, so that weights can be read as the DPU reads them:
/// through the table, unswizzled, and with sparse and palettised ones restored.
class ConstantMirror {
public:
    ConstantMirror(const Blob& blob, std::optional<WeightCodec> decompressor);
    ConstantMirror(const ConstantMirror&) = delete;
    ConstantMirror& operator=(const ConstantMirror&) = delete;

    void transfer(const TaskEvent& task, LayerIndex layer);

    /// Adds a DPU variant's weights, unless they are no constants of its layer, as in attention.
    void count_zeros(const TaskEvent& task, LayerIndex layer, ZeroCount& count) const;

private:
    static constexpr std::uint32_t grain_bytes = 16;

    struct Tile {
        std::vector<std::uint8_t> bytes;
        std::vector<LayerIndex> owners;  ///< of each grain: whose constants it holds
    };

    const Blob& blob_;
    std::optional<WeightCodec> decompressor_;
    std::vector<Tile> tiles_;
    Memories memories_;
};

}  // namespace vpu
