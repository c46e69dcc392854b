#pragma once

#include "sim/analysis/hazards/hazard.h"
#include "sim/analysis/hazards/walk.h"

// Each rule is in the file of its name.
namespace vpu::checking {

/// Barriers that the chip lacks, counts that no counter holds, and a table whose links skip a use.
void check_barrier_table(const Plan& plan, Hazards& hazards);

/// Compares each barrier's counts with the tasks that name it. Returns the plan with those counts corrected.
Plan check_counts(const Plan& plan, const Walk& walk, Hazards& hazards);

/// Links that lead nowhere. If tasks seem to be missing, also lists that end before their descriptors do.
void check_links(const Plan& plan, bool misses_tasks, Hazards& hazards);

void check_deadlock(const Plan& plan, const Walk& walk, Hazards& hazards);

/// That each task meets the same use of its barriers under every timing. Takes a walk that stopped, too.
/// Returns the uses for which that is not so.
std::vector<UseIndex> check_barrier_safety(const Plan& plan, const Walk& walk, Hazards& hazards);

/// Fetches, enqueues, work FIFOs and rings.
void check_management(const Plan& plan, const Walk& walk, Hazards& hazards);

struct MemorySummary {
    std::size_t accesses = 0;
    std::vector<std::string> notices, unchecked;
};
MemorySummary check_memory(const Plan& plan, const Walk& walk, Hazards& hazards);

inline BarrierName barrier_name(const Plan& plan, UseIndex index) {
    const Use& use = plan.uses[index];
    return {use.physical,
            use.virtual_barrier == no_barrier ? std::nullopt : std::optional(use.virtual_barrier)};
}

/// For each task, the name of its row in the table of `run`.
std::vector<std::string> layer_names(const Plan& plan, const Walk& walk);

}  // namespace vpu::checking
