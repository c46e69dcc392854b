#pragma once

#include <boost/container/static_vector.hpp>

#include "sim/analysis/analysis.h"
#include "sim/analysis/findings.h"
#include "sim/analysis/occupancy.h"

namespace vpu {

/// The tiles that one inference could have had, while others run beside it.
int available_tiles(const Blob& blob, const RunResult& run);

/// Says what each task loses, both for reading the critical path and for removing a cost.
class LossMeter {
public:
    LossMeter(const Blob& blob, const RunResult& run, const Analysis& analysis);

    /// The share of the task's time that would go if the loss did.
    [[nodiscard]] double share(Loss loss, std::size_t task) const;

    /// The parts of the segment that are losses. Together they never exceed it.
    using Parts = boost::container::static_vector<std::pair<Loss, Picoseconds>, 2>;
    [[nodiscard]] Parts parts_of(const PathSegment& segment) const;

private:
    [[nodiscard]] double idle_tile_share(const TaskEvent& task) const;

    const std::vector<TaskEvent>& tasks_;
    const std::vector<TaskLabel>& labels_;
    int tiles_;
    Occupancy dpus_, shaves_and_dpus_;
};

}  // namespace vpu
