#pragma once

#include <vector>

#include "sim/input/blob/containers/formats.h"

// The file of a model that is split between the NPU and the CPU. docs/reference/blobs.md has its layout.
namespace vpu {

struct PackageMember {
    enum class Kind : std::uint32_t { manifest, blob, onnx_model };  // NOLINT(*-enum-size): as stored

    Kind kind = Kind::manifest;
    SharedBytes data;
};

bool is_package_file(Bytes file);

/// The manifest, and then each part. Refuses a file in which any byte is damaged.
std::vector<PackageMember> package_members(const SharedBytes& file);

/// The NPU's parts.
std::vector<Partition> package_partitions(const SharedBytes& file);

}  // namespace vpu
