#pragma once

#include <optional>

#include "sim/compiler/ir/program.h"

// Ways to cut a task of one variant into several that compute the same.
namespace vpu::compiler {

/// Depthwise and pooling variants have 16, 32 or 64 channels; this takes at most `widest`.
DpuTask in_channel_variants(DpuTask task, int widest);

/// A pointwise operation on pixels that follow one another in memory can take them as rows of any width,
/// which fills the 4x4 patches of the MAC array when the tensor is a single row or column.
std::optional<DpuTask> refolded(DpuTask task, int width);

}  // namespace vpu::compiler
