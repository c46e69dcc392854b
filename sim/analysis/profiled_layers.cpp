#include "sim/analysis/ownership.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "models/isa/traits.h"
#include "sim/analysis/totals.h"

namespace vpu {
namespace {

/// Whether a table has a sequence of names per lane, or one per tile or port.
enum class Sequence : std::uint8_t { per_unit, per_lane };

class NameMatcher {
public:
    NameMatcher(const Timeline& timeline, const DataFlow& flow) : timeline_(timeline), flow_(flow) {
        ownership_.of_step.assign(flow.steps.size(), Ownership::nobody);
    }

    /// Gives the nth task of each sequence its nth name, and tells whether there were enough names.
    /// `tasks` are indices into the timeline, in the blob's order.
    bool match(const std::vector<TaskName>& names, Sequence sequence, const std::vector<std::size_t>& tasks) {
        const auto key = [&](int unit, int lane) {
            return std::pair(unit, sequence == Sequence::per_lane ? lane : 0);
        };
        std::map<std::pair<int, int>, std::vector<const TaskName*>> unused;
        for (auto name = names.rbegin(); name != names.rend(); ++name)
            unused[key(name->unit, name->lane)].push_back(&*name);

        for (const std::size_t task : tasks) {
            const Engine engine = timeline_.tasks[task].engine;
            std::vector<const TaskName*>& left = unused[key(engine.unit, engine.lane)];
            if (left.empty()) return false;
            if (const StepIndex step = flow_.step_of[task]; step != no_step)
                ownership_.of_step[step] = owner_of(*left.back());
            left.pop_back();
        }
        return true;
    }

    Ownership& ownership() { return ownership_; }

private:
    Ownership::Index owner_of(const TaskName& name) {
        const auto [known, is_new] = by_name_.try_emplace(name.layer, ownership_.owners.size());
        if (is_new) ownership_.owners.push_back({name.layer, name.type});
        return known->second;
    }

    const Timeline& timeline_;
    const DataFlow& flow_;
    Ownership ownership_;
    std::unordered_map<std::string_view, Ownership::Index> by_name_;
};

/// The tasks that have an entry in each name table, in the blob's order.
struct NamedTasks {
    std::vector<std::size_t> dma, dpu, shave;
    bool dmas_enqueue = false;
};

NamedTasks named_tasks(Platform platform, const Timeline& timeline, const DataFlow& flow) {
    std::vector<std::pair<Address, std::size_t>> by_origin;
    for (std::size_t i = 0; i < timeline.tasks.size(); ++i) {
        const auto* dpu = std::get_if<DpuWork>(&timeline.tasks[i].work);
        by_origin.emplace_back(dpu != nullptr ? dpu->invariant_origin : timeline.tasks[i].origin, i);
    }
    std::ranges::sort(by_origin);

    constexpr std::uint64_t timestamp_bytes = 8;
    std::map<int, bool> between_timestamps;  // by port
    NamedTasks named;
    for (const auto& [origin, index] : by_origin) {
        const TaskEvent& task = timeline.tasks[index];
        const StepIndex step = flow.step_of[index];
        if (const DmaWork* dma = scheduled_dma(task)) {
            bool& timed = between_timestamps[task.engine.unit];
            named.dmas_enqueue |= dma->role == DmaRole::enqueue;
            if (dma->role == DmaRole::timer && !traits(platform).has_dma_profiling) {
                if (dma->descriptor->source.bytes() == timestamp_bytes) timed = !timed;
            } else if (timed || dma->descriptor->profiling_id != 0) {
                named.dma.push_back(index);
            }
        } else if (step != no_step && flow.steps[step].task == &task) {
            (task.engine.kind == EngineKind::dpu ? named.dpu : named.shave).push_back(index);
        }
    }
    return named;
}

}  // namespace

std::optional<Ownership> profiled_layers(const Blob& blob, const Timeline& timeline, const DataFlow& flow,
                                         bool stalled) {
    const TaskNames& names = blob.names;
    const NamedTasks tasks = named_tasks(blob.platform, timeline, flow);
    if (!stalled && (tasks.dpu.size() != names.dpu.size() || tasks.shave.size() != names.shave.size()))
        return std::nullopt;

    // Where DMAs enqueue the work, each SHAVE has a list of its own.
    NameMatcher matcher(timeline, flow);
    if (!matcher.match(names.dpu, Sequence::per_unit, tasks.dpu) ||
        !matcher.match(names.shave, tasks.dmas_enqueue ? Sequence::per_lane : Sequence::per_unit,
                       tasks.shave))
        return std::nullopt;

    // A DMA without a name follows its data instead, so a table that does not fit is merely left out.
    if (tasks.dma.size() == names.dma.size()) {
        matcher.match(names.dma,
                      traits(blob.platform).has_dma_lanes ? Sequence::per_lane : Sequence::per_unit,
                      tasks.dma);
    }
    return std::move(matcher.ownership());
}

}  // namespace vpu
