#include "sim/analysis/hazards/walk.h"

#include <algorithm>
#include <unordered_map>

namespace vpu::checking {
namespace {

class Walker {
public:
    explicit Walker(const Plan& plan) : plan_(plan), taken_(plan.queues.size()) {
        walk_.tasks.resize(plan.task_count());
        walk_.unfinished = plan.task_count();
        walk_.uses.resize(plan.uses.size());
        walk_.enqueued.assign(plan.jobs.size(), none);
        for (std::size_t i = 0; i < plan.feeds.size(); ++i) walk_.feeds.push_back({order().add_chain()});
        for (std::uint32_t queue = 0; queue < plan.queues.size(); ++queue) add_readers(queue);
        for (UseIndex use = 0; use < plan.uses.size(); ++use) {
            walk_.uses[use].is_written = plan.uses[use].writer == none;
            if (plan.uses[use].writer != none) writes_[plan.uses[use].writer].push_back(use);
        }
        for (JobIndex job = 0; job < plan.jobs.size(); ++job) {
            if (plan.jobs[job].enqueue_dma != none) enqueues_[plan.jobs[job].enqueue_dma].push_back(job);
        }
        for (int physical = 0; physical < BarrierMask::capacity; ++physical) settle(physical);
    }

    Walk run() && {
        // Taking turns keeps the engines abreast, so a faulty schedule goes astray close to its fault.
        for (bool moved = true; moved;) {
            moved = false;
            for (std::size_t feed = 0; feed < plan_.feeds.size(); ++feed) {
                while (enqueue_next(feed)) moved = true;
            }
            for (Reader& reader : readers_) moved |= step(reader);
        }
        walk_.heads.resize(plan_.queues.size());
        for (const Reader& reader : readers_) {
            if (reader.next < reader.end) walk_.heads[reader.queue].push_back(reader.next);
        }
        return std::move(walk_);
    }

private:
    struct Reader {
        std::uint32_t queue = 0;
        Chain starts = none, ends = none;  ///< one and the same for a SHAVE, which overlaps nothing
        TaskIndex next = 0, end = 0;
    };

    HappensBefore& order() { return walk_.order; }

    void add_readers(std::uint32_t index) {
        const Queue& queue = plan_.queues[index];
        Reader reader{index};
        if (queue.readers == 1) {
            reader.starts = order().add_chain();
            reader.ends = queue.engine.kind == EngineKind::shave ? reader.starts : order().add_chain();
        }
        readers_.insert(readers_.end(), queue.readers, reader);
    }

    bool enqueue_next(std::size_t feed) {
        FeedState& state = walk_.feeds[feed];
        if (state.enqueued == plan_.feeds[feed].size()) return false;
        const JobIndex index = plan_.feeds[feed][state.enqueued];
        const Job& job = plan_.jobs[index];
        if (job.is_orphan || job.turn - taken_[job.queue] >= plan_.queues[job.queue].depth) return false;

        Moment cause = none;
        if (job.trigger != none) {
            cause = walk_.uses[job.trigger].consumed;
            if (cause == none) return false;
        } else if (!plan_.rings.empty()) {
            const std::uint32_t gate = plan_.rings[feed].tasks[state.enqueued].gate.start_after;
            advance_horizon();
            free_slots(feed);
            if (gate > walk_.horizon || !walk_.has_slot(plan_, feed)) return false;
            if (gate > 0) cause = programmed_through_[gate - 1];
        }
        walk_.enqueued[index] = order().add(state.chain, std::array{cause});
        ++state.enqueued;
        return true;
    }

    void advance_horizon() {
        for (; walk_.horizon < plan_.uses.size(); ++walk_.horizon) {
            const UseIndex before = plan_.earlier(walk_.horizon);
            if (before != none && walk_.uses[before].consumed == none) return;
            programmed_through_.push_back(
                order().join(std::array{programmed_through_.empty() ? none : programmed_through_.back(),
                                        before == none ? none : walk_.uses[before].consumed}));
        }
    }

    void free_slots(std::size_t feed) {
        FeedState& state = walk_.feeds[feed];
        const FeedList& list = plan_.rings[feed];
        if (walk_.has_slot(plan_, feed)) return;
        for (std::size_t i = state.clean; i < state.enqueued; ++i) {
            const UseIndex use = list.tasks[i].gate.clean_after;
            if (use < walk_.uses.size() && walk_.uses[use].consumed != none) {
                state.clean = i + 1;
            } else if (list.kind != EngineKind::dma) {
                return;  // only DMAs end in order, so that a later one can speak for this one
            }
        }
        // The runtime also sees when an engine has run through its whole ring.
        if (list.kind == EngineKind::dma && state.enqueued > 0 && !walk_.has_slot(plan_, feed) &&
            walk_.tasks[plan_.jobs[plan_.feeds[feed][state.enqueued - 1]].first].end != none)
            state.clean = state.enqueued;
    }

    bool step(Reader& reader) {
        if (reader.next == reader.end) return take_job(reader);
        const bool starts = walk_.tasks[reader.next].start == none;
        if (starts && !start(reader)) return false;
        return finish(reader) || starts;
    }

    bool take_job(Reader& reader) {
        const std::vector<JobIndex>& jobs = plan_.queues[reader.queue].jobs;
        std::uint32_t& taken = taken_[reader.queue];
        if (taken == jobs.size() || walk_.enqueued[jobs[taken]] == none) return false;
        const Job& job = plan_.jobs[jobs[taken++]];
        reader.next = job.first;
        reader.end = job.end;
        if (shares_fifo(reader)) reader.starts = reader.ends = none;
        return true;
    }

    [[nodiscard]] bool shares_fifo(const Reader& reader) const {
        return plan_.queues[reader.queue].readers > 1;
    }

    /// Either SHAVE may get a job, so it can only continue a chain that is certain to be over.
    Chain free_chain(Moment by) {
        const auto over = std::ranges::find_if(
            free_chains_, [&](Chain chain) { return order().precedes(order().last(chain), by); });
        if (over == free_chains_.end()) return order().add_chain();
        const Chain chain = *over;
        free_chains_.erase(over);
        return chain;
    }

    bool start(Reader& reader) {
        const TaskIndex index = reader.next;
        const BarrierMask& waits = plan_.task(index).barriers().wait;
        for (const int physical : waits) {
            if (walk_.producers_left(plan_, physical) != 0) return false;
        }
        TaskMoments& moments = walk_.tasks[index];
        const DmaWork* dma = plan_.dma(index);
        causes_ = {walk_.enqueued[plan_.job_of[index]],
                   dma != nullptr && dma->descriptor->ordered ? order().last(reader.ends) : none};
        moments.head = reader.starts == none ? causes_.front() : order().add(reader.starts, causes_);

        causes_ = {moments.head};
        for (const int physical : waits) causes_.push_back(walk_.uses[walk_.present(plan_, physical)].opened);
        if (reader.starts == none) reader.starts = reader.ends = free_chain(order().join(causes_));
        moments.start = order().add(reader.starts, causes_);
        walk_.started.push_back(index);

        for (const int physical : waits) {
            walk_.uses[walk_.present(plan_, physical)].consumers.push_back(index);
            settle(physical);
        }
        return true;
    }

    bool finish(Reader& reader) {
        const TaskIndex index = reader.next;
        const BarrierMask& posts = plan_.task(index).barriers().post;
        const auto written = writes_.find(index);
        if (written != writes_.end()) {
            for (const UseIndex use : written->second) walk_.uses[use].is_written = true;
        }
        for (const int physical : posts) {
            if (walk_.producers_left(plan_, physical) <= 0) return false;
        }
        const Moment end = order().add(reader.ends, std::array{walk_.tasks[index].start});
        walk_.tasks[index].end = end;
        --walk_.unfinished;

        if (written != writes_.end()) {
            for (const UseIndex use : written->second) settle(plan_.uses[use].physical);
        }
        if (const auto jobs = enqueues_.find(index); jobs != enqueues_.end()) {
            for (const JobIndex job : jobs->second) walk_.enqueued[job] = end;
        }
        for (const int physical : posts) {
            std::vector<TaskIndex>& producers = walk_.uses[walk_.present(plan_, physical)].producers;
            if (producers.empty()) walk_.peak_barriers = std::max(walk_.peak_barriers, ++barriers_in_use_);
            producers.push_back(index);
            settle(physical);
        }
        if (++reader.next == reader.end && shares_fifo(reader)) free_chains_.push_back(reader.ends);
        return true;
    }

    /// Opens and retires the barrier's uses as far as their counts allow.
    void settle(int physical) {
        while (walk_.producers_left(plan_, physical) == 0) {
            const UseIndex index = walk_.present(plan_, physical);
            const Use& use = plan_.uses[index];
            UseState& state = walk_.uses[index];
            if (state.opened == none) {
                const UseIndex before = plan_.earlier(index);
                causes_ = {before == none ? none : walk_.uses[before].consumed,
                           use.writer == none ? none : walk_.tasks[use.writer].end};
                for (const TaskIndex task : state.producers) causes_.push_back(walk_.tasks[task].end);
                state.opened = order().join(causes_);
            }
            if (std::ssize(state.consumers) < use.counts.consumers) return;
            causes_ = {state.opened};
            for (const TaskIndex task : state.consumers) causes_.push_back(walk_.tasks[task].start);
            state.consumed = order().join(causes_);
            if (!state.producers.empty()) --barriers_in_use_;
            ++walk_.turns.at(physical);
        }
    }

    const Plan& plan_;
    Walk walk_;
    std::vector<Reader> readers_;
    std::vector<std::uint32_t> taken_;  ///< jobs, for each queue
    std::unordered_map<TaskIndex, std::vector<UseIndex>> writes_;
    std::unordered_map<TaskIndex, std::vector<JobIndex>> enqueues_;
    std::vector<Moment> programmed_through_;
    std::vector<Chain> free_chains_;
    std::vector<Moment> causes_;
    int barriers_in_use_ = 0;
};

}  // namespace

bool Walk::has_slot(const Plan& plan, std::size_t feed) const {
    const FeedList& list = plan.rings[feed];
    const FeedState& state = feeds[feed];
    return state.enqueued < state.clean + list.ring.slots &&
           (list.kind == EngineKind::dma ||
            list.tasks[state.enqueued].parent < list.tasks[state.clean].parent + list.parent_ring.slots);
}

Walk walk_through(const Plan& plan) { return Walker(plan).run(); }

}  // namespace vpu::checking
