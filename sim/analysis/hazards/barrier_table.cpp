#include <fmt/core.h>

#include <algorithm>

#include "models/isa/traits.h"
#include "sim/analysis/hazards/rules.h"

namespace vpu::checking {
namespace {

void check_table_links(const Plan& plan, UseIndex index, Hazards& hazards) {
    const MappedInference& inference = plan.schedule.inference;
    const Use& use = plan.uses[index];
    const std::vector<UseIndex>& turns = plan.uses_of.at(use.physical);
    const auto report = [&](const std::string& fault) {
        hazards.add(HazardKind::barrier_table, [&] {
            return Hazard{.what = fmt::format("The barrier table {}.", fault),
                          .barriers = {barrier_name(plan, index)}};
        });
    };
    const auto called = [&](UseIndex other) { return other == no_barrier ? "nothing" : plan.name_of(other); };

    const UseIndex next = use.turn + 1 < turns.size() ? turns[use.turn + 1] : no_barrier;
    if (const UseIndex linked = inference.barriers[index].next_use; linked != next) {
        report(fmt::format("has {} programmed after {}, whose physical barrier is next used by {}",
                           called(linked), called(index), called(next)));
    }
    if (use.turn == 0 && std::ranges::count(inference.initial_barriers, index) == 0)
        report(
            fmt::format("does not have {} programmed at the start, though it is a first use", called(index)));
}

}  // namespace

void check_barrier_table(const Plan& plan, Hazards& hazards) {
    const int available = plan.blob.tiles * plan.parameters.barrier.per_tile;
    const int most_count = traits(plan.blob.platform).most_barrier_count;
    for (UseIndex index = 0; index < plan.uses.size(); ++index) {
        const Use& use = plan.uses[index];
        if (use.physical >= available && use.turn == 0) {
            hazards.add(HazardKind::barrier_table, [&] {
                return Hazard{.what = fmt::format("The blob's tiles have {} barriers, too few for {}.",
                                                  available, plan.name_of(index)),
                              .barriers = {barrier_name(plan, index)}};
            });
        }
        if (std::max(use.counts.producers, use.counts.consumers) > most_count) {
            hazards.add(HazardKind::counter_overflow, [&] {
                return Hazard{.what = fmt::format("The counts of {} are {} and {}, and a counter holds {}.",
                                                  plan.name_of(index), use.counts.producers,
                                                  use.counts.consumers, most_count),
                              .barriers = {barrier_name(plan, index)}};
            });
        }
        if (plan.management() != Management::full) check_table_links(plan, index, hazards);
    }
    if (plan.management() == Management::full &&
        std::ranges::none_of(plan.uses, [](const Use& use) { return use.counts.is_final; })) {
        hazards.add(HazardKind::barrier_table, [] {
            return Hazard{.what = "No DMA programs a final barrier, so the inference never ends."};
        });
    }
}

}  // namespace vpu::checking
