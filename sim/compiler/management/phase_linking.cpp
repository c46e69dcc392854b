#include <algorithm>
#include <iterator>
#include <map>

#include "sim/compiler/management/phases.h"

namespace vpu::compiler {
namespace {

using ListEntries = std::vector<ListEntry>;

void append_entries(ListEntries& to, ListEntries more) { std::ranges::move(more, std::back_inserter(to)); }

class PhaseLinker {
public:
    PhaseLinker(PhasedProgram phased, const PhaseRules& rules)
        : phases_(std::move(phased.phases)),
          rules_(rules),
          ends_(phases_.size(), absent),
          releases_(phases_.size(), absent),
          lists_(phases_.size()) {
        result_.style = rules.style;
        for (const int physical : phased.physical) result_.barriers.push_back({.physical = physical});
    }

    ManagedProgram run() && {
        if (is_full()) hold_transfers_until_releases();
        for (int phase = 0; phase <= last(); ++phase) {
            add_end_barrier(phase);
            move_computation_to_lists(phase);
        }
        for (int phase = 0; phase <= last(); ++phase) add_management(phase);
        is_full() ? link_whole_queues() : add_work_items();
        count_and_chain_barriers();
        return std::move(result_);
    }

private:
    static constexpr int absent = -1;

    [[nodiscard]] int last() const { return static_cast<int>(phases_.size()) - 1; }
    [[nodiscard]] bool is_full() const { return rules_.style == Management::full; }

    int add_barrier(int physical, int phase) {
        const auto barrier = static_cast<int>(result_.barriers.size());
        result_.barriers.push_back({.physical = physical});
        phases_[phase].barriers.push_back(barrier);
        return barrier;
    }

    int release_barrier(int phase) {
        if (releases_[phase] == absent)
            releases_[phase] = add_barrier(rules_.end_barriers() + phase % rules_.release_barriers(), phase);
        return releases_[phase];
    }

    /// Nothing can enqueue transfers under full management, so their queues wait for every release instead.
    /// One that skipped a phase could mistake an old use of the barrier for the one that it waits for.
    void hold_transfers_until_releases() {
        for (int queue = control_queue + 1; queue < dma_queues; ++queue) {
            int last_busy = last();
            while (last_busy >= 0 && phases_[last_busy].queues.at(queue).empty()) --last_busy;
            for (int phase = 0; phase <= last_busy; ++phase) {
                ListEntries& entries = phases_[phase].queues.at(queue);
                if (entries.empty() || !entries.front().waits.empty()) entries.emplace(entries.begin());
                entries.front().waits.push_back(release_barrier(phase));
            }
        }
    }

    /// The control queue's own tasks end before the transfers that follow them there.
    void add_end_barrier(int phase) {
        const auto end_barrier = [&] {
            if (ends_[phase] == absent) ends_[phase] = add_barrier(phase % rules_.end_barriers(), phase);
            return ends_[phase];
        };
        for (int queue = control_queue + 1; queue < max_queues; ++queue) {
            ListEntries& entries = phases_[phase].queues.at(queue);
            if (!entries.empty()) entries.back().posts.push_back(end_barrier());
        }
        if (!is_full() && rules_.lag == 1) end_barrier();
        if (phase == last()) result_.final_barrier = end_barrier();
    }

    int add_list(int queue, ListEntries entries) {
        result_.lists.push_back({engine_of_queue(queue), std::move(entries)});
        return static_cast<int>(result_.lists.size()) - 1;
    }

    [[nodiscard]] bool share_buffer(int list, int other) const {
        const Engine one = result_.lists[list].queue, two = result_.lists[other].queue;
        return one.kind == two.kind && one.unit == two.unit;
    }

    void move_computation_to_lists(int phase) {
        std::vector<int>& lists = lists_[phase];
        for (int queue = dma_queues; queue < max_queues; ++queue) {
            ListEntries& entries = phases_[phase].queues.at(queue);
            if (entries.empty()) continue;
            const int index = add_list(queue, std::move(entries));
            WorkList& list = result_.lists[index];
            if (!lists.empty() && share_buffer(lists.back(), index)) {
                list.buffer = result_.lists[lists.back()].buffer;
                list.first_slot = static_cast<int>(result_.lists[lists.back()].entries.size());
            } else {
                list.buffer = fetch_counts_[{list.queue.kind, list.queue.unit}]++ % 2;
            }
            lists.push_back(index);
        }
    }

    [[nodiscard]] ListEntries fetches(int phase) const {
        ListEntries entries;
        for (const int list : lists_[phase]) {
            if (result_.lists[list].first_slot == 0) entries.push_back({FetchLists{}});
            std::get<FetchLists>(entries.back().action).lists.push_back(list);
        }
        return entries;
    }

    [[nodiscard]] ListEntries enqueues(int phase) const {
        ListEntries entries;
        for (const EngineKind kind : {EngineKind::dpu, EngineKind::shave}) {
            int next_fifo = absent;
            for (const int list : lists_[phase]) {
                const Engine queue = result_.lists[list].queue;
                if (queue.kind != kind) continue;
                const int fifo =
                    kind == EngineKind::dpu ? queue.unit : queue.unit * shaves_per_tile + queue.lane;
                if (fifo != next_fifo) entries.push_back({EnqueueLists{}});
                std::get<EnqueueLists>(entries.back().action).lists.push_back(list);
                next_fifo = fifo + 1;
            }
        }
        return entries;
    }

    /// The list's order alone puts the programming of barriers before their use.
    [[nodiscard]] ListEntries release_by_transfers(int phase) const {
        ListEntries entries;
        if (!phases_[phase].barriers.empty()) entries.push_back({ProgramBarriers{phases_[phase].barriers}});
        if (releases_[phase] != absent) entries.back().posts.push_back(releases_[phase]);
        append_entries(entries, fetches(phase));
        append_entries(entries, enqueues(phase));
        return entries;
    }

    /// The firmware enqueues a phase when a barrier is consumed, which the fetches signal.
    ListEntries release_by_firmware(int phase) {
        if (rules_.lag == 1) releases_[phase] = ends_[phase - 1];
        const int trigger = release_barrier(phase);
        ListEntries entries = fetches(phase);
        if (entries.empty()) entries.emplace_back();
        entries.back().posts.push_back(trigger);
        entries.push_back({Synchronise{}, {trigger}});
        return entries;
    }

    /// The next phase's release goes where the control queue would have to wait for this phase anyway.
    void add_management(int phase) {
        ListEntries release;
        if (phase < last())
            release = is_full() ? release_by_transfers(phase + 1) : release_by_firmware(phase + 1);

        const int ended = phase + 1 - rules_.lag;
        const bool end_is_trigger = !is_full() && rules_.lag == 1;
        if (ended >= 0 && ended < last() && ends_[ended] != absent && !end_is_trigger) {
            if (release.empty()) release.emplace_back();
            release.front().waits.push_back(ends_[ended]);
        }

        ListEntries& entries = phases_[phase].queues.at(control_queue);
        std::size_t position = rules_.lag == 1 ? entries.size() : phases_[phase].early_transfers;
        if (phase == 0 && rules_.lag > 1 && !is_full()) position = 0;
        entries.insert(entries.begin() + static_cast<std::ptrdiff_t>(position), release.begin(),
                       release.end());
        if (phase < last()) return;
        if (entries.empty()) entries.emplace_back();
        entries.back().posts.push_back(result_.final_barrier);
    }

    void link_whole_queues() {
        for (int queue = 0; queue < dma_queues; ++queue) {
            ListEntries entries = queue == control_queue ? release_by_transfers(0) : ListEntries{};
            for (Phase& phase : phases_) append_entries(entries, std::move(phase.queues.at(queue)));
            if (!entries.empty()) result_.work_items.push_back(add_list(queue, std::move(entries)));
        }
        result_.bootstrap_items = static_cast<int>(result_.work_items.size());
    }

    void add_work_items() {
        std::vector<int>& items = result_.work_items;
        for (int phase = 0; phase <= last(); ++phase) {
            const auto first = static_cast<std::uint32_t>(items.size());
            for (int queue = 0; queue < dma_queues; ++queue) {
                ListEntries& entries = phases_[phase].queues.at(queue);
                if (!entries.empty()) items.push_back(add_list(queue, std::move(entries)));
            }
            items.insert(items.end(), lists_[phase].begin(), lists_[phase].end());
            if (phase == 0) {
                result_.bootstrap_items = static_cast<int>(items.size());
            } else {
                result_.barriers[releases_[phase]].first_item = first;
                result_.barriers[releases_[phase]].item_count = items.size() - first;
            }
        }
    }

    void count_and_chain_barriers() {
        std::vector<VirtualBarrier>& barriers = result_.barriers;
        for (const WorkList& list : result_.lists) {
            for (const ListEntry& entry : list.entries) {
                for (const int barrier : entry.waits) ++barriers[barrier].consumers;
                for (const int barrier : entry.posts) ++barriers[barrier].producers;
            }
        }
        std::vector<std::uint32_t> next_use(rules_.physical_barriers, no_barrier);
        for (auto barrier = static_cast<std::uint32_t>(barriers.size()); barrier-- > 0;)
            barriers[barrier].next_use = std::exchange(next_use[barriers[barrier].physical], barrier);
    }

    std::vector<Phase> phases_;
    PhaseRules rules_;
    ManagedProgram result_;
    std::vector<int> ends_, releases_;     ///< by phase: a barrier
    std::vector<std::vector<int>> lists_;  ///< by phase: those of DPUs and SHAVEs
    std::map<std::pair<EngineKind, int>, int> fetch_counts_;
};

}  // namespace

ManagedProgram link_phases(PhasedProgram phased, const PhaseRules& rules) {
    return PhaseLinker(std::move(phased), rules).run();
}

}  // namespace vpu::compiler
