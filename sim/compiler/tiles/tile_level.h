#pragma once

#include <span>

#include "models/npu/npu_parameters.h"
#include "sim/compiler/ir/passes.h"
#include "sim/compiler/ir/program.h"

namespace vpu::compiler {

Program schedule_on_tiles(const Network& network, const NpuParameters& chip, int tiles,
                          const PassChoice& passes);

std::span<const Pass> tile_passes();
std::string dump(const Program& program);

}  // namespace vpu::compiler
