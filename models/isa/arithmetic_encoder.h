#pragma once

#include "models/isa/dpu_arithmetic.h"
#include "models/isa/record_writer.h"

namespace vpu {

/// The part of `encode_invariant` that `decode_arithmetic` reads.
void encode_arithmetic(RecordWriter& record, Platform platform, const DpuInvariant& task,
                       const DpuArithmetic& arithmetic);

}  // namespace vpu
