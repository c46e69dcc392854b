#pragma once

#include "sim/input/blob/blob.h"
#include "sim/input/blob/elf_file.h"

namespace vpu {

/// Adds the image's versions to the blob's. Refuses a major version whose layouts are not known.
void read_versions(const ElfFile& elf, Blob& blob);

/// The latency that the compiler expects, at the clock that it assumes.
std::optional<double> read_estimate_us(const ElfFile& elf, Platform platform);

}  // namespace vpu
