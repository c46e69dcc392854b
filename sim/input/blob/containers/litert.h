#pragma once

#include <vector>

#include "sim/input/blob/containers/partition.h"

namespace vpu {

bool is_litert_model(Bytes bytes);
/// A model with no compiled partition is refused. Its bytes must be aligned to four.
std::vector<Partition> litert_partitions(const SharedBytes& model);

/// Newer LiteRT builds put a header before each export, which names the device.
bool has_litert_prefix(Bytes bytes);
Bytes skip_litert_prefix(Bytes bytes);

}  // namespace vpu
