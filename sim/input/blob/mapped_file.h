#pragma once

#include <memory>
#include <string>

#include "models/support/units.h"

namespace vpu {

/// Bytes, and what keeps them alive.
struct SharedBytes {
    Bytes bytes;
    std::shared_ptr<const void> owner;

    [[nodiscard]] SharedBytes part(Bytes inner) const { return {inner, owner}; }
};

/// Maps a regular file, read-only. Refuses an empty one. The caller adds the path to a refusal.
SharedBytes map_file(const std::string& path);

/// If `owner` is a mapping, takes the pages that were read out of this process's memory, until they are read
/// again.
void release_pages(const std::shared_ptr<const void>& owner);

}  // namespace vpu
