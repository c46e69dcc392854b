#pragma once

#include "models/isa/inference.h"

namespace vpu {

/// Fills in the `tasks` of a list from its descriptors. `unit` is its tile or DMA port, unless it serves all
/// tiles. Refuses indices out of range, and a DMA list that loops.
void read_feed_tasks(Platform platform, int unit, FeedList& list);

}  // namespace vpu
