#pragma once

#include "sim/blob/blob.h"
#include "sim/blob/elf_file.h"

namespace vpu {

/// Empty unless the blob was compiled for profiling.
TaskNames read_task_names(const ElfFile& elf);

}  // namespace vpu
