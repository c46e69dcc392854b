#pragma once

#include "sim/compiler/graph/site.h"

namespace vpu::compiler {

/// Asks a custom operator for its node's outputs, and checks them against its cut and against the model.
void infer_custom_outputs(const Site& site);

}  // namespace vpu::compiler
