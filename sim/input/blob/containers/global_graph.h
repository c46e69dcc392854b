#pragma once

#include <vector>

#include "sim/input/blob/containers/partition.h"

namespace vpu {

/// LiteRT's OVGLOBAL: the exports of all partitions, and the weights that they share.
bool is_global_graph(Bytes bytes);
std::vector<Partition> global_graph_partitions(const SharedBytes& container);

}  // namespace vpu
