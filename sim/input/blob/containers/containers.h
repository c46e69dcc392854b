#pragma once

#include <filesystem>
#include <optional>

#include "sim/input/blob/blob.h"
#include "sim/input/blob/containers/formats.h"

namespace vpu {

struct Unwrapped {
    SharedBytes image;
    BoundInputs bound_inputs;
};

/// Opens containers, which it tells apart by content, down to an ELF image. Sets the blob's container, batch,
/// init schedules and pool, and adds versions and notices. `folder` has the files that a model names; without
/// it none is opened.
Unwrapped unwrap(SharedBytes file, const std::optional<std::filesystem::path>& folder,
                 std::optional<int> choice, Blob& blob);

}  // namespace vpu
