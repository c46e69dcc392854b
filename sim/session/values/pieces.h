#pragma once

#include <optional>

#include "models/timeline/events.h"
#include "models/values/memories.h"
#include "sim/session/values/layer_output.h"

namespace vpu {

/// A part of a layer's output, with the clues to where it belongs.
struct Piece {
    LayerTensor tensor;
    Shape input_shape;  ///< of what it was computed from; empty if that has other axes
    Padding padding;

    // Of a DPU task.
    std::uint32_t buffer = 0;  ///< the destination's offset in CMX
    Shape buffer_shape, offset_in_buffer;
    bool is_broadcast = false;  ///< other tiles get all of it, in the same place
    std::optional<std::size_t>
        weights_digest;            ///< of its first channel; equal where the same channels are computed
    std::size_t input_digest = 0;  ///< of a convolution's first input pixel
};

/// Reads back what the variants of one DPU task have just written.
Piece read_dpu_piece(const std::vector<const TaskEvent*>& variants, Bytes invariant_record,
                     const Memories& memories);

/// Reads back a kernel's first output.
Piece read_shave_piece(const TaskEvent& task, const Memories& memories);

/// Joins the pieces of a layer's output, which come in the compiler's order: tiling by tiling, and tile by
/// tile within one. No descriptor states a piece's place in the whole, so this goes by their clues, and
/// leaves them apart where those are not enough. `whole_shapes` are those of earlier tensors, the latest
/// last.
std::vector<LayerTensor> assemble(std::vector<Piece> pieces, const std::vector<Shape>& whole_shapes);

}  // namespace vpu
