#pragma once

#include "models/npu/npu_parameters.h"

namespace vpu {

/// A chip as the DSL is told of it: each numeric key of its config, and `vector_bits`, `word_bits`,
/// `workspace_bytes`, `shaves_per_tile` and `dma_engines`.
NamedNumbers chip_numbers(NpuParameters chip);

}  // namespace vpu
