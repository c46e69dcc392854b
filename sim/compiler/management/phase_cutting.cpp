#include <algorithm>
#include <map>
#include <optional>

#include "sim/compiler/ir/program.h"
#include "sim/compiler/management/phases.h"

namespace vpu::compiler {
namespace {

/// Bounds the search for a task's dependencies.
constexpr int max_tasks_of_phase = 512, max_tasks_of_group = 64;

/// A chain is a queue whose tasks end in order. SHAVEs that share a FIFO keep no order between the lists of
/// neighbouring phases, so those alternate between two chains.
constexpr int max_chains = 2 * max_queues;

/// For each chain, one more than the last task that is certain to have ended.
using EndedTasks = std::array<int, max_chains>;

void merge_into(EndedTasks& known, const EndedTasks& more) {
    for (int chain = 0; chain < max_chains; ++chain) known[chain] = std::max(known[chain], more[chain]);
}

struct SlotUse {
    std::array<int, max_tiles> invariants{}, variants{}, invocations{};
    int tasks = 0;

    /// Tells whether all still fit.
    bool add(const Task& task) {
        if (++tasks > max_tasks_of_phase) return false;
        if (const auto* dpu = std::get_if<DpuTask>(&task.work)) {
            variants.at(dpu->tile) += slots_of(dpu->variants);
            return ++invariants.at(dpu->tile) <= DescriptorBuffer::invariants &&
                   variants.at(dpu->tile) <= DescriptorBuffer::variants;
        }
        const auto* kernel = std::get_if<KernelTask>(&task.work);
        return kernel == nullptr || ++invocations.at(kernel->tile) <= DescriptorBuffer::invocations;
    }
};

class PhaseCutter {
public:
    PhaseCutter(const Program& program, const PhaseRules& rules)
        : tasks_(program.tasks), rules_(rules), placed_(tasks_.size()), free_from_(rules.physical_barriers) {}

    PhasedProgram run() && {
        open_phase();
        for (int first = 0; first < std::ssize(tasks_);) {
            if (tasks_[first].stage != tasks_[stage_start_].stage) stage_start_ = first;
            const int end = end_of_group(first);
            // This ends: after `lag` phases without tasks, a group waits for nothing.
            while (!place(first, end)) open_phase();
            first = end;
        }
        return std::move(result_);
    }

private:
    struct Placed {
        int phase = 0, chain = 0;
        std::size_t position = 0;
        EndedTasks at_start{};
    };

    /// The one barrier that a group waits for.
    struct Need {
        std::vector<int> producers, consumers;
        EndedTasks opened{};
    };

    [[nodiscard]] int phase() const { return static_cast<int>(result_.phases.size()) - 1; }
    [[nodiscard]] bool is_transfer(int task) const {
        return std::holds_alternative<DmaTask>(tasks_[task].work);
    }

    [[nodiscard]] int queue(int task) const {
        return rules_.lag == 1 && is_transfer(task) ? control_queue : queue_of(tasks_[task]);
    }

    [[nodiscard]] int chain(int task) const {
        const bool alternates =
            rules_.style == Management::partial && std::holds_alternative<KernelTask>(tasks_[task].work);
        return queue(task) + (alternates ? phase() % 2 * max_queues : 0);
    }

    void open_phase() {
        result_.phases.emplace_back();
        slots_ = {};
        barriers_of_phase_.clear();
        first_computation_.reset();
        for (std::vector<int>& tasks : live_)
            std::erase_if(tasks, [&](int task) { return placed_[task].phase + rules_.lag <= phase(); });
    }

    /// A group is as much of a stage as can share a barrier and fits one phase.
    [[nodiscard]] int end_of_group(int first) const {
        SlotUse slots;
        slots.add(tasks_[first]);
        const int limit = std::min(first + (rules_.shares_barriers ? max_tasks_of_group : 1),
                                   static_cast<int>(tasks_.size()));
        for (int task = first + 1; task < limit; ++task) {
            if (tasks_[task].stage != tasks_[first].stage || !slots.add(tasks_[task])) return task;
        }
        return limit;
    }

    [[nodiscard]] EndedTasks at_end(int task) const {
        EndedTasks known = placed_[task].at_start;
        known.at(placed_[task].chain) = task + 1;
        return known;
    }

    /// Adds the last task of each chain that `task` has to wait for, and tells whether there is any.
    bool add_awaited(int task, EndedTasks& awaited) const {
        const int own = chain(task);
        bool waits = false;
        for (int other = 0; other < max_chains; ++other) {
            const std::vector<int>& tasks = live_.at(other);
            for (auto earlier = tasks.rbegin();
                 earlier != tasks.rend() && *earlier >= known_.at(own).at(other); ++earlier) {
                // A stage's tasks are independent, even where the ranges that cover their accesses meet.
                if (*earlier >= stage_start_ || !must_wait(tasks_[task], tasks_[*earlier], other == own))
                    continue;
                awaited.at(other) = std::max(awaited.at(other), *earlier + 1);
                waits = true;
                break;
            }
        }
        return waits;
    }

    [[nodiscard]] Need need_of(int first, int end) const {
        Need need;
        EndedTasks awaited{};
        for (int task = first; task < end; ++task) {
            const auto is_ahead = [&](int consumer) { return chain(consumer) == chain(task); };
            if (add_awaited(task, awaited) && std::ranges::none_of(need.consumers, is_ahead))
                need.consumers.push_back(task);
        }
        // Latest first, since a task can imply only earlier ones.
        std::ranges::sort(awaited, std::greater{});
        for (const int after : awaited) {
            if (after == 0 || need.opened.at(placed_[after - 1].chain) >= after) continue;
            need.producers.push_back(after - 1);
            merge_into(need.opened, at_end(after - 1));
        }
        return need;
    }

    /// The physical barrier that was freed last, which leaves the others for uses that begin a phase earlier.
    [[nodiscard]] std::optional<int> free_physical(int first_phase) const {
        std::optional<int> best;
        for (int physical = rules_.kept_barriers(); physical < rules_.physical_barriers; ++physical) {
            if (free_from_[physical] <= first_phase && (!best || free_from_[physical] > free_from_[*best]))
                best = physical;
        }
        return best;
    }

    /// Two overlapping phases leave a fifth of the barriers for the dependencies of the next on them.
    [[nodiscard]] int barrier_allowance() const {
        const int usable = rules_.physical_barriers - rules_.kept_barriers();
        return rules_.lag == 1 ? usable : std::max(usable * 2 / 5, 1);
    }

    std::optional<int> barrier_for(const Need& need) {
        // A chain consumes a barrier at most once, so neither count can exceed the number of chains.
        if (const auto same = barriers_of_phase_.find(need.producers); same != barriers_of_phase_.end())
            return same->second;
        const int first_phase = placed_[need.producers.back()].phase;
        const std::optional<int> physical = free_physical(first_phase);
        if (!physical || std::ssize(barriers_of_phase_) == barrier_allowance()) return std::nullopt;

        const auto barrier = static_cast<int>(result_.physical.size());
        result_.physical.push_back(*physical);
        result_.phases[first_phase].barriers.push_back(barrier);
        free_from_[*physical] = phase() + rules_.lag;
        barriers_of_phase_.emplace(need.producers, barrier);
        for (const int task : need.producers) {
            const Placed& at = placed_[task];
            result_.phases[at.phase].queues.at(queue(task))[at.position].posts.push_back(barrier);
        }
        return barrier;
    }

    bool place(int first, int end) {
        SlotUse slots = slots_;
        for (int task = first; task < end; ++task) {
            // The firmware starts the first phase before anything has been fetched.
            const bool is_too_early =
                rules_.style == Management::partial && phase() == 0 && !is_transfer(task);
            if (is_too_early || !slots.add(tasks_[task])) return false;
        }
        const Need need = need_of(first, end);
        std::vector<int> waits;
        if (!need.producers.empty()) {
            const std::optional<int> barrier = barrier_for(need);
            if (!barrier) return false;
            waits.push_back(*barrier);
        }
        slots_ = slots;
        for (int task = first; task < end; ++task) {
            const bool consumes = std::ranges::count(need.consumers, task) != 0;
            if (consumes) merge_into(known_.at(chain(task)), need.opened);
            append(task, {RunTask{task}, consumes ? waits : std::vector<int>{}});
        }
        return true;
    }

    void append(int task, ListEntry entry) {
        Phase& present = result_.phases.back();
        std::vector<ListEntry>& entries = present.queues.at(queue(task));
        EndedTasks& known = known_.at(chain(task));
        placed_[task] = {phase(), chain(task), entries.size(), known};
        entries.push_back(std::move(entry));
        live_.at(chain(task)).push_back(task);
        if (std::holds_alternative<KernelTask>(tasks_[task].work)) known = at_end(task);

        if (!is_transfer(task) && !first_computation_) first_computation_ = task;
        const int last_result = *std::max_element(known.begin() + dma_queues, known.end()) - 1;
        if (queue(task) == control_queue && last_result < first_computation_.value_or(task))
            present.early_transfers = entries.size();
    }

    const std::vector<Task>& tasks_;
    PhaseRules rules_;
    PhasedProgram result_;
    std::vector<Placed> placed_;
    std::vector<int> free_from_;                     ///< by physical barrier: a phase
    std::array<std::vector<int>, max_chains> live_;  ///< tasks that the phase's release does not follow
    std::array<EndedTasks, max_chains> known_{};     ///< when each chain's next task starts
    int stage_start_ = 0;

    // Of the present phase.
    SlotUse slots_;
    std::map<std::vector<int>, int> barriers_of_phase_;  ///< by their producers
    std::optional<int> first_computation_;
};

}  // namespace

PhasedProgram cut_into_phases(const Program& program, const PhaseRules& rules) {
    return PhaseCutter(program, rules).run();
}

}  // namespace vpu::compiler
