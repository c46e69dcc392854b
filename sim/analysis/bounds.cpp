#include "sim/analysis/rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/container/small_vector.hpp>

namespace vpu {
namespace {

/// A kind of work within a layer, and what limits it.
struct Cause {
    std::string_view work, limit;
    Picoseconds on_path = 0, busy = 0;
};

/// Shorter than the step's name, to fit the table.
std::string_view subject_of(FirmwareStep step) {
    switch (step) {
        case FirmwareStep::start_up: return "";
        case FirmwareStep::program_barriers: return "barriers";
        case FirmwareStep::feed_descriptors: return "descriptors";
        default: return name(step);
    }
}

Cause cause_of(const TaskEvent& task, Purpose purpose) {
    if (const DmaWork* dma = scheduled_dma(task)) {
        if (dma->role != DmaRole::data) return {"DMA", name(dma->role)};
        const bool strided = 2 * dma->stride_penalty > task.end - task.start;
        std::string_view limit = strided ? "strided runs" : task.bound;
        if (purpose == Purpose::weights) return {"weights", limit};
        if (constexpr std::string_view repeat = "DMA "; limit.starts_with(repeat))
            limit.remove_prefix(repeat.size());
        return {"DMA", limit};
    }
    if (task.engine.kind == EngineKind::firmware) {
        const auto* work = std::get_if<FirmwareWork>(&task.work);
        const FirmwareStep step = work != nullptr ? work->step : FirmwareStep::feed_descriptors;
        return {"firmware", subject_of(step)};
    }
    return {task.engine.kind == EngineKind::dpu ? "DPU" : "SHAVE", task.bound};
}

/// These point to literals, so equal ones mostly have one address.
bool is_same(std::string_view one, std::string_view other) {
    return one.size() == other.size() && (one.data() == other.data() || one == other);
}

}  // namespace

void fill_bounds(const Timeline& timeline, Analysis& analysis) {
    using Causes = boost::container::small_vector<Cause, 2>;
    std::vector<Causes> causes(analysis.layers.size());
    const auto tally = [&](std::size_t task) -> Cause& {
        const TaskLabel label = analysis.labels[task];
        const Cause cause = cause_of(timeline.tasks[task], label.purpose);
        Causes& known = causes[label.layer];
        const auto found = std::ranges::find_if(known, [&](const Cause& other) {
            return is_same(other.work, cause.work) && is_same(other.limit, cause.limit);
        });
        return found != known.end() ? *found : known.emplace_back(cause);
    };
    for (std::size_t task = 0; task < timeline.tasks.size(); ++task)
        tally(task).busy += timeline.tasks[task].busy;
    for (const PathSegment& segment : analysis.path)
        tally(segment.task).on_path += segment.end - segment.start;

    for (std::size_t layer = 0; layer < causes.size(); ++layer) {
        const Cause largest = std::ranges::max(
            causes[layer], {}, [](const Cause& cause) { return std::pair(cause.on_path, cause.busy); });
        analysis.layers[layer].bound =
            fmt::format("{}{}{}", largest.work, largest.limit.empty() ? "" : ": ", largest.limit);
    }
}

}  // namespace vpu
