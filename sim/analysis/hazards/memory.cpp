#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "models/support/words.h"
#include "sim/analysis/data_flow.h"
#include "sim/analysis/hazards/contested_bytes.h"
#include "sim/analysis/hazards/rules.h"

namespace vpu::checking {
namespace {

/// Bounds on the work, counted in runs of bytes and in compared accesses. Real schedules stay far below them.
constexpr double max_runs_of_access = 1 << 22;
constexpr double max_cached_runs = 1 << 23;
constexpr double base_effort = 3e8;
constexpr double effort_per_task = 2e4;

MemoryRange range_in(int space, Run run) {
    return {space == ddr_space || space == no_space ? std::nullopt : std::optional(space),
            static_cast<Address>(run.begin), static_cast<Address>(run.end)};
}

const char* verb_of(const Access& access) { return access.writes ? "writes" : "reads"; }

bool warms_code(const TaskEvent& task) {
    const auto* work = std::get_if<ShaveWork>(&task.work);
    return work != nullptr && has_only_dummy_tensors(*work->call);
}

/// Recurrent kernels get the same arguments on both SHAVEs of a tile, and divide the work themselves. So do
/// kernels that move their own data, on all tiles. Attention's two halves divide their last tensor, which is
/// scratch.
bool are_one_call(const TaskEvent& one, const TaskEvent& other) {
    const auto* first = std::get_if<ShaveWork>(&one.work);
    const auto* second = std::get_if<ShaveWork>(&other.work);
    // One may have a further barrier, for the feeding of its queue, or lack one that the queue's order
    // implies.
    const auto agree = [](const BarrierMask& a, const BarrierMask& b) {
        return a == b || (a.low & b.low) != 0 || (a.high & b.high) != 0;
    };
    return first != nullptr && second != nullptr &&
           (agree(one.barriers().wait, other.barriers().wait) ||
            agree(one.barriers().post, other.barriers().post)) &&
           have_same_operands(*first->call, *second->call,
                              first->call->kernel.starts_with("attention") ? 1 : SIZE_MAX);
}

class MemorySafety {
public:
    MemorySafety(const Plan& plan, const Walk& walk, Hazards& hazards)
        : plan_(plan),
          walk_(walk),
          hazards_(hazards),
          reader_(plan.blob),
          effort_left_(base_effort + effort_per_task * plan.task_count()) {
        for (const DdrImage::Region& region : plan.blob.ddr.regions()) {
            if (region.constant) mark_given(region.base, region.size);
        }
        for (const BlobTensor& input : plan.blob.inputs) mark_given(input.address, input.bytes);
        for (UseIndex use = 0; use < plan.uses.size(); ++use) {
            if (plan.uses[use].counts.is_final && plan.rings.empty()) final_ = use;
        }
    }

    MemorySummary run() && {
        for (const TaskIndex task : walk_.started) check_task(task);
        for (const BlobTensor& output : plan_.blob.outputs) {
            const Access taken{
                ddr_space,
                {static_cast<std::int64_t>(output.address), static_cast<std::int64_t>(output.bytes)}};
            follow_contests(nullptr, std::span(&taken, 1));
        }
        MemorySummary summary{.accesses = accesses_.size()};
        if (stale_readers_ > 0) {
            summary.notices.push_back(
                fmt::format("Bytes that no task has written are read by {}, first by task {}. Correct blobs "
                            "do so for padded "
                            "channels and profiling records.",
                            counted(stale_readers_, "task"), first_stale_reader_));
        }
        if (twin_writes_ > 0) {
            summary.notices.push_back(
                fmt::format("Unordered DMAs write copies of the same bytes to one place, which is harmless: "
                            "{}, first tasks {} and {}.",
                            counted(twin_writes_, "pair"), first_twins_.first, first_twins_.second));
        }
        for (const auto& [gap, count] : reader_.gaps())
            summary.unchecked.push_back(fmt::format("{} ({})", gap, count));
        if (shared_by_design_ > 0) {
            summary.unchecked.push_back(
                fmt::format("bytes shared by kernels that only warm their code, or that run one call on "
                            "several SHAVEs ({})",
                            shared_by_design_));
        }
        if (converted_twice_ > 0) {
            summary.unchecked.push_back(fmt::format(
                "that rows which two tiles each convert and store are equal ({})", converted_twice_));
        }
        if (skipped_ > 0)
            summary.unchecked.push_back(
                fmt::format("accesses that are too many or too finely strided to compare ({})", skipped_));
        return summary;
    }

private:
    struct Past {
        Run hull;
        Moment end = none;
        TaskIndex task = 0;
        std::uint32_t access = 0;
    };
    /// The reads or the writes of one space, by the chain on which their tasks end.
    using History = std::map<Chain, std::vector<Past>>;

    void mark_given(Address address, std::uint64_t size) {
        written_[ddr_space].add({address, address + size});
    }

    void check_task(TaskIndex task) {
        const Moment end = walk_.tasks[task].end;
        rivals_.clear();
        bool reads_stale = false;
        const std::vector<Access>& accesses = reader_.read(plan_.task(task));
        const DmaWork* dma = std::get_if<DmaWork>(&plan_.task(task).work);
        follow_contests(dma != nullptr ? &*dma->descriptor : nullptr, accesses);
        for (const Access& access : accesses) {
            if (!is_in_bounds(task, access)) continue;
            if (cached_runs_ > max_cached_runs) {
                runs_.clear();
                cached_runs_ = 0;
            }
            const Past now{access.bytes.hull(), end, task, static_cast<std::uint32_t>(accesses_.size())};
            accesses_.push_back(access);
            if (effort_left_ < 0 || access.bytes.cost() > max_runs_of_access) {
                ++skipped_;
                continue;
            }
            compare(now, writes_.at(access.space));
            if (access.writes) compare(now, reads_.at(access.space));
            if (access.writes && access.space == ddr_space) check_before_final(now);
            reads_stale |= !note_written(now);
            (access.writes ? writes_ : reads_).at(access.space)[walk_.order.chain_of(end)].push_back(now);
        }
        if (reads_stale && stale_readers_++ == 0) first_stale_reader_ = task;
    }

    void follow_contests(const DmaDescriptor* dma, std::span<const Access> accesses) {
        if (contests_.empty()) return;
        double cost = 0;
        for (const Access& access : accesses) cost += access.bytes.cost();
        effort_left_ -= cost * static_cast<double>(contests_.size());
        const bool can_follow = effort_left_ >= 0 && cost <= max_runs_of_access;
        for (auto contest = contests_.begin(); contest != contests_.end();) {
            const bool is_unused = can_follow && contest->follow(plan_.blob.platform, dma, accesses);
            if (!is_unused) hazards_.add(HazardKind::memory_race, [&] { return contest->race(); });
            contest = is_unused && !contest->are_gone() ? contest + 1 : contests_.erase(contest);
        }
    }

    [[nodiscard]] std::string trespass(TaskIndex task, const Access& access) const {
        const Run span = access.bytes.span();
        if (access.space == no_space) return "outside all memory";
        if (access.leaves_tensor) return "in a box that leaves its tensor";
        if (access.space == ddr_space) {
            const DdrImage::Region* region = plan_.blob.ddr.find(span.begin, span.end - span.begin);
            if (region != nullptr)
                return access.writes && region->constant ? "over the blob's own content" : "";
            region = plan_.blob.ddr.find(span.begin, 1);
            return region == nullptr ? "outside every buffer"
                                     : fmt::format("past the end of the buffer {}", region->name);
        }
        if (access.space >= plan_.blob.tiles) return "in a tile that the blob does not have";
        if (span.begin < 0 || span.end > std::int64_t{plan_.parameters.cmx.size_kib} * 1024)
            return "outside CMX";
        const bool among_descriptors = span.begin < cmx_workspace_offset(plan_.blob.platform);
        const bool may_fetch = plan_.dma(task) != nullptr && plan_.rings.empty();
        return access.writes && among_descriptors && !may_fetch ? "where CMX holds stacks and descriptors"
                                                                : "";
    }

    bool is_in_bounds(TaskIndex task, const Access& access) {
        const std::string place = trespass(task, access);
        if (place.empty()) return true;
        hazards_.add(HazardKind::out_of_bounds, [&] {
            return Hazard{
                .what = fmt::format("Task {} {} its {} {}.", task, verb_of(access), access.part, place),
                .tasks = {task},
                .memory = range_in(access.space, access.bytes.span())};
        });
        return false;
    }

    const Runs& runs_of(std::uint32_t access) {
        const auto [entry, is_new] = runs_.try_emplace(access);
        if (is_new) {
            constexpr double effort_to_make = 8;
            entry->second = accesses_[access].bytes.runs();
            cached_runs_ += static_cast<double>(entry->second.capacity());
            effort_left_ -= effort_to_make * accesses_[access].bytes.cost();
        }
        effort_left_ -= static_cast<double>(entry->second.size());
        return entry->second;
    }

    /// Tasks of a chain end in order, so those that may still be running are the last of its history.
    void compare(const Past& now, const History& history) {
        const Moment start = walk_.tasks[now.task].start;
        for (const auto& [chain, pasts] : history) {
            // An engine moves the data of its tasks in order, but a DPU reads on while its last outputs
            // drain.
            const bool is_own = chain == walk_.order.chain_of(now.end);
            if (is_own && (accesses_[now.access].writes || plan_.dma(now.task) != nullptr)) continue;
            const Moment over = walk_.order.latest(chain, start);
            for (auto past = pasts.rbegin(); past != pasts.rend() && (over == none || past->end > over);
                 ++past) {
                if (--effort_left_ < 0 || cached_runs_ > 2 * max_cached_runs) {
                    ++skipped_;
                    return;
                }
                if (!past->hull.overlaps(now.hull) || std::ranges::count(rivals_, chain) != 0) continue;
                if (is_own && is_one_task(past->task, now.task)) continue;
                const auto shared = first_overlap(runs_of(past->access), runs_of(now.access));
                if (!shared || share_by_design(*past, now) || are_twins(*past, now, *shared)) continue;
                rivals_.push_back(chain);
                hazards_.add(HazardKind::memory_race, [&] { return race(*past, now, *shared); });
            }
        }
    }

    [[nodiscard]] bool is_one_task(TaskIndex one, TaskIndex other) const {
        const auto* first = std::get_if<DpuWork>(&plan_.task(one).work);
        const auto* second = std::get_if<DpuWork>(&plan_.task(other).work);
        return one == other ||
               (first != nullptr && second != nullptr && first->invariant_origin == second->invariant_origin);
    }

    /// Two kernels that only warm the code cache, or the two halves of one call, may write the same bytes.
    bool share_by_design(const Past& one, const Past& other) {
        const TaskEvent& first = plan_.task(one.task);
        const TaskEvent& second = plan_.task(other.task);
        const bool is_meant = (warms_code(first) && warms_code(second)) || are_one_call(first, second);
        shared_by_design_ += is_meant ? 1 : 0;
        return is_meant;
    }

    bool are_twins(const Past& one, const Past& other, Run shared) {
        constexpr double effort_to_compare = 1e5;
        if (!accesses_[one.access].writes || !accesses_[other.access].writes) return false;
        const auto differences = reader_.twin_differences(plan_.task(one.task), plan_.task(other.task));
        if (!differences) {
            const bool is_meant = reader_.store_one_conversion(plan_.task(one.task), plan_.task(other.task));
            converted_twice_ += is_meant ? 1 : 0;
            return is_meant;
        }
        if (!differences->empty()) contests_.emplace_back(race(one, other, shared), *differences);
        effort_left_ -= effort_to_compare;
        if (twin_writes_++ == 0) first_twins_ = {one.task, other.task};
        return true;
    }

    [[nodiscard]] Hazard race(const Past& one, const Past& other, Run shared) const {
        const Access& first = accesses_[one.access];
        const Access& second = accesses_[other.access];
        return {.what = fmt::format("Task {} {} its {} where task {} {} its {}, and either can come first.",
                                    one.task, verb_of(first), first.part, other.task, verb_of(second),
                                    second.part),
                .missing = fmt::format("One of tasks {} and {} must end before the other starts.", one.task,
                                       other.task),
                .tasks = {one.task, other.task},
                .memory = range_in(first.space, shared)};
    }

    /// The host takes the outputs as soon as the final barrier is produced.
    void check_before_final(const Past& write) {
        if (final_ == none || walk_.order.precedes(write.end, walk_.uses[final_].opened)) return;
        const auto holds_it = [&](const BlobTensor& output) {
            return write.hull.overlaps({static_cast<std::int64_t>(output.address),
                                        static_cast<std::int64_t>(output.address + output.bytes)});
        };
        if (std::ranges::none_of(plan_.blob.outputs, holds_it)) return;
        hazards_.add(HazardKind::late_output, [&] {
            return Hazard{
                .what = fmt::format("Task {} can still be writing an output when the inference is over.",
                                    write.task),
                .missing =
                    fmt::format("Task {} must end before {} is produced.", write.task, plan_.name_of(final_)),
                .tasks = {write.task},
                .barriers = {barrier_name(plan_, final_)},
                .memory = range_in(ddr_space, write.hull)};
        });
    }

    /// False for a read of bytes that nothing has written so far.
    bool note_written(const Past& now) {
        const Access& access = accesses_[now.access];
        ByteSet& written = written_.at(access.space);
        const auto is_written = [&](const Run& run) {
            return boost::icl::contains(written, Interval(run.begin, run.end));
        };
        if (is_written(now.hull)) return true;
        const Runs& runs = runs_of(now.access);
        if (!access.writes) return std::ranges::all_of(runs, is_written);

        // Fine strides count as their hull: a notice is not worth a set of millions of pieces.
        constexpr std::size_t max_pieces = 256;
        for (const Run& run : runs.size() > max_pieces ? std::span(&now.hull, 1) : std::span(runs))
            written.add(Interval(run.begin, run.end));
        return true;
    }

    const Plan& plan_;
    const Walk& walk_;
    Hazards& hazards_;
    AccessReader reader_;
    UseIndex final_ = none;
    std::deque<Access> accesses_;
    std::array<History, ddr_space + 1> reads_, writes_;
    std::array<ByteSet, ddr_space + 1> written_;
    std::unordered_map<std::uint32_t, Runs> runs_;
    std::vector<ContestedBytes> contests_;
    std::vector<Chain> rivals_;  ///< those with which the present task is known to race
    double cached_runs_ = 0, effort_left_;
    std::int64_t skipped_ = 0, stale_readers_ = 0, twin_writes_ = 0, shared_by_design_ = 0,
                 converted_twice_ = 0;
    std::pair<TaskIndex, TaskIndex> first_twins_;
    TaskIndex first_stale_reader_ = none;
};

}  // namespace

MemorySummary check_memory(const Plan& plan, const Walk& walk, Hazards& hazards) {
    return MemorySafety(plan, walk, hazards).run();
}

}  // namespace vpu::checking
