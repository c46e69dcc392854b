#pragma once

#include "sim/input/blob/blob.h"
#include "sim/input/blob/elf_file.h"

namespace vpu {

/// Refuses, by name, a platform that is not simulated.
Platform read_platform(const ElfFile& elf);

/// Sets the blob's network name, tiles, CMX size and tensors. The tensors have no address yet.
void read_metadata(const ElfFile& elf, Blob& blob);

}  // namespace vpu
