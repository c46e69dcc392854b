#pragma once

#include <filesystem>
#include <optional>

#include "sim/blob/blob.h"
#include "sim/blob/mapped_file.h"

namespace vpu {

/// Opens containers, which it tells apart by content, down to an ELF image. Sets the blob's container and
/// batch, and adds versions and notices. `folder` has the files that a model names; without it none is
/// opened.
SharedBytes unwrap(SharedBytes file, const std::optional<std::filesystem::path>& folder,
                   std::optional<int> choice, Blob& blob);

}  // namespace vpu
