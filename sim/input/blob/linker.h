#pragma once

#include "sim/input/blob/blob.h"
#include "sim/input/blob/elf_file.h"

namespace vpu {

/// Places the sections and the caller's buffers in the blob's DDR and applies the relocations. Needs the
/// blob's platform, tiles and tensors; sets its sections, its entry and each tensor's address and size.
void link(const ElfFile& elf, Blob& blob);

}  // namespace vpu
