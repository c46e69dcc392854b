#pragma once

#include "sim/analysis/layer.h"
#include "sim/input/tensor.h"

namespace vpu {

/// What one DPU task or SHAVE invocation wrote.
struct LayerPart {
    int tile = 0;
    int turn = 0;  ///< counts the layer's tasks on that tile, from 0
    Shape offset;  ///< in the tensor that holds it
    Shape shape;
};

/// Values as the device has them: quantised ones as integers, and with the channels that the compiler added.
/// The axes of a DPU's output are N, C, H, W as the DPU sees them, which need not be the model's.
struct LayerTensor {
    Tensor values;
    std::vector<LayerPart> parts;
};

struct LayerOutput {
    LayerIndex index = 0;
    const Layer& layer;
    std::vector<LayerTensor> tensors;  ///< several if the descriptors do not show how they fit together
};

}  // namespace vpu
