#pragma once

#include "sim/session/values/pieces.h"

namespace vpu {

/// Joins the pieces of a layer's output, which come in the compiler's order: tiling by tiling, and tile by
/// tile within one. No descriptor states a piece's place in the whole, so this goes by their clues, and
/// leaves them apart where those are not enough. `whole_shapes` are those of earlier tensors, the latest
/// last.
std::vector<LayerTensor> assemble(std::vector<Piece> pieces, const std::vector<Shape>& whole_shapes);

}  // namespace vpu
