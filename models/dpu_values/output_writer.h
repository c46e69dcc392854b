#pragma once

#include "models/dpu_values/dpu_job.h"

namespace vpu {

/// Writes a variant's values, given as [y][x][padded channels], to its own tile and to every copy.
void write_output(const DpuJob& job, const std::uint8_t* values);

}  // namespace vpu
