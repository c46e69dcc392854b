#pragma once

#include "sim/analysis/analysis.h"
#include "sim/session/values/computation.h"
#include "sim/session/values/layer_output.h"

namespace vpu {

using LabelsByOrigin = std::unordered_map<Address, TaskLabel>;

/// Computes the loaded inputs again, and gives each layer's output away as soon as it is complete.
void emit_layer_outputs(const Blob& blob, const Analysis& analysis, const LabelsByOrigin& labels,
                        Computation& computation, const std::function<void(const LayerOutput&)>& emit);

}  // namespace vpu
