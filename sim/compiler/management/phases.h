#pragma once

#include <array>

#include "sim/compiler/management/queues.h"

// The tasks are cut into phases. A phase is released as a whole, once the phase `lag` before it has ended.
// That one rule frees its descriptor buffers and its physical barriers, and stands for every dependency that
// reaches so far back.
namespace vpu::compiler {

struct PhaseRules {
    Management style = Management::full;
    int lag = 2;  ///< with 1, phases do not overlap, and all transfers are on the control queue
    int physical_barriers = 0;
    bool shares_barriers = true;

    /// The first physical barriers are kept for the ends of phases, and the next for their releases.
    [[nodiscard]] int end_barriers() const { return lag; }
    [[nodiscard]] int release_barriers() const {
        if (lag == 1) return 0;
        return style == Management::full ? 3 : 1;
    }
    [[nodiscard]] int kept_barriers() const { return end_barriers() + release_barriers(); }
};

struct Phase {
    std::array<std::vector<ListEntry>, max_queues> queues;
    std::vector<int> barriers;  ///< those that can first be signalled in this phase
    /// The entries of the control queue that need none of this phase's results.
    std::size_t early_transfers = 0;
};

struct PhasedProgram {
    std::vector<Phase> phases;
    std::vector<int> physical;  ///< of each virtual barrier
};

/// Derives the barriers between tasks, and ends a phase when barriers or descriptor slots run out.
PhasedProgram cut_into_phases(const Program& program, const PhaseRules& rules);

/// Adds what ends and releases each phase, and links the lists. The result lacks only its `program`.
ManagedProgram link_phases(PhasedProgram phased, const PhaseRules& rules);

}  // namespace vpu::compiler
