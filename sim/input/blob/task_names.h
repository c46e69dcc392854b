#pragma once

#include "sim/input/blob/blob.h"
#include "sim/input/blob/elf_file.h"

namespace vpu {

/// Empty unless the blob was compiled for profiling.
TaskNames read_task_names(const ElfFile& elf);

}  // namespace vpu
