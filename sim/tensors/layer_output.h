#pragma once

#include "sim/analysis/layer.h"
#include "sim/tensors/tensor.h"

namespace vpu {

/// What the tasks on some tiles wrote of a layer's output, in the device's type and with its padded channels.
struct LayerPiece {
    Tensor tensor;
    std::vector<int> tiles;
};

struct LayerOutput {
    LayerIndex index = 0;
    const Layer& layer;
    std::vector<LayerPiece> pieces;  ///< one if the whole tensor could be put together
};

}  // namespace vpu
