#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "models/support/words.h"
#include "sim/analysis/hazards/rules.h"

namespace vpu::checking {
namespace {

struct CountSide {
    const char* noun;
    const char* verb;
    int BarrierCounts::*count;
    BarrierMask TaskBarriers::*mask;
    std::vector<TaskIndex> UseState::*tasks;
};

constexpr std::array count_sides{
    CountSide{"producer", "signalled", &BarrierCounts::producers, &TaskBarriers::post, &UseState::producers},
    CountSide{"consumer", "awaited", &BarrierCounts::consumers, &TaskBarriers::wait, &UseState::consumers}};

/// All the uses of a physical barrier together count `excess` more tasks than name it.
struct Mismatch {
    int physical = 0;
    const CountSide* side = nullptr;
    std::int64_t excess = 0, named = 0;
};

std::vector<Mismatch> find_mismatches(const Plan& plan) {
    std::vector<Mismatch> mismatches;
    for (const CountSide& side : count_sides) {
        std::array<std::int64_t, BarrierMask::capacity> named{};
        for (const ScheduledTask& task : plan.schedule.tasks) {
            for (const int physical : task.event.barriers().*side.mask) ++named.at(physical);
        }
        for (int physical = 0; physical < BarrierMask::capacity; ++physical) {
            std::int64_t excess = -named.at(physical);
            for (const UseIndex index : plan.uses_of.at(physical)) {
                const BarrierCounts& counts = plan.uses[index].counts;
                excess += counts.*side.count;
                // In its FIFO word, the final barrier has the firmware for a consumer.
                if (counts.is_final && side.mask == &TaskBarriers::wait &&
                    plan.management() == Management::full)
                    --excess;
            }
            if (excess != 0) mismatches.push_back({physical, &side, excess, named.at(physical)});
        }
    }
    return mismatches;
}

/// The turn of a physical barrier at which the walk first went wrong.
std::size_t first_trouble(const Plan& plan, const Walk& walk, int physical) {
    Hazards ignored;
    std::size_t turn = walk.turns.at(physical);
    for (const UseIndex use : check_barrier_safety(plan, walk, ignored)) {
        if (plan.uses[use].physical == physical) turn = std::min<std::size_t>(turn, plan.uses[use].turn);
    }
    return turn;
}

struct Correction {
    UseIndex use = none;
    std::vector<TaskIndex> tasks;
};

/// The totals do not tell which use is wrong. It is the one near the trouble whose correction does most good.
Correction best_correction(Plan& plan, const Mismatch& mismatch, std::size_t trouble) {
    constexpr std::size_t turns_back = 3;
    const std::vector<UseIndex>& turns = plan.uses_of.at(mismatch.physical);
    Correction best;
    std::tuple<std::size_t, std::size_t, bool> least_harm;
    for (std::size_t turn = trouble - std::min(trouble, turns_back);
         turn < std::min(trouble + 2, turns.size()); ++turn) {
        int& count = plan.uses[turns[turn]].counts.*mismatch.side->count;
        if (count < mismatch.excess) continue;
        count -= static_cast<int>(mismatch.excess);
        const Walk walk = walk_through(plan);
        Hazards ignored;
        const std::tuple harm(walk.unfinished, check_barrier_safety(plan, walk, ignored).size(), count == 0);
        count += static_cast<int>(mismatch.excess);
        if (best.use != none && harm >= least_harm) continue;
        least_harm = harm;
        best = {turns[turn], walk.uses[turns[turn]].*mismatch.side->tasks};
    }
    return best;
}

Hazard wrong_total(const Mismatch& mismatch) {
    return {
        .what = fmt::format("The uses of physical barrier {} count {} in all, and it is {} by {}.",
                            mismatch.physical, counted(mismatch.named + mismatch.excess, mismatch.side->noun),
                            mismatch.side->verb, counted(mismatch.named, "task")),
        .barriers = {{mismatch.physical}}};
}

}  // namespace

Plan check_counts(const Plan& plan, const Walk& walk, Hazards& hazards) {
    // Many mismatches mean that tasks are missing, and then no correction of a count helps.
    constexpr std::size_t max_corrections = 4;
    constexpr std::size_t max_named_tasks = 8;

    Plan corrected = plan;
    const std::vector<Mismatch> mismatches = find_mismatches(plan);
    for (const Mismatch& mismatch : mismatches) {
        hazards.add(HazardKind::barrier_count, [&] {
            if (mismatches.size() > max_corrections) return wrong_total(mismatch);
            auto [use, tasks] =
                best_correction(corrected, mismatch, first_trouble(plan, walk, mismatch.physical));
            if (use == none) return wrong_total(mismatch);

            int& count = corrected.uses[use].counts.*mismatch.side->count;
            const int given = std::exchange(count, count - static_cast<int>(mismatch.excess));
            const bool has_firmware = plan.uses[use].counts.is_final &&
                                      mismatch.side->mask == &TaskBarriers::wait &&
                                      plan.management() == Management::full;
            tasks.resize(std::min(tasks.size(), max_named_tasks));
            return Hazard{.what = fmt::format("The count of {} is {}, and it is {} by {}.", plan.name_of(use),
                                              counted(given, mismatch.side->noun), mismatch.side->verb,
                                              has_firmware ? "the firmware and " + counted(count - 1, "task")
                                                           : counted(count, "task")),
                          .tasks = tasks,
                          .barriers = {barrier_name(plan, use)}};
        });
    }
    return corrected;
}

}  // namespace vpu::checking
