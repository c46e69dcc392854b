#include "models/host/job_scheduler.h"

#include <algorithm>
#include <utility>

namespace vpu {

JobScheduler::JobScheduler(const sc_core::sc_module_name& name, const SoftwareLayer& parameters,
                           const PowerParameters& power)
    : Block(name), parameters_(parameters), governor_(power) {}

void JobScheduler::add(Device& device) {
    free_groups_.push_back(static_cast<int>(last_space_.size()));
    last_space_.emplace_back();
    groups_.bind(device);
}

JobScheduler::Grant JobScheduler::run(const Submission& job, InferenceEvent& inference) {
    governor_.begin_job();
    add_span(inference, "waking the NPU", Level::firmware);
    const Picoseconds awake = now();
    Grant grant{.group = await_group(job), .since = now(), .queued = now() - awake};
    add_span(inference, "waiting for free tiles", Level::firmware);

    const int space = job.program.space;
    grant.switched = std::exchange(last_space_[grant.group], space).value_or(space) != space;
    if (grant.switched) processor_.work_in_background_for(job.switch_time);
    add_span(inference, "switching models", Level::firmware);

    processor_.work_in_background_for(from_us(parameters_.submit_us));
    add_span(inference, "job scheduler", Level::firmware);
    inference.at_full_clocks = governor_.has_settled();
    VPU_LOG("scheduler", SC_HIGH, "inference {} starts on PE {}", inference.inference, grant.group);
    groups_[grant.group]->infer(job.program, inference);
    VPU_LOG("scheduler", SC_HIGH, "inference {} ends on PE {}", inference.inference, grant.group);
    add_span(inference, "runtime, after the last task", Level::firmware);
    processor_.work_in_background_for(from_us(parameters_.complete_us));
    add_span(inference, "job scheduler", Level::firmware);

    governor_.end_job();
    free_groups_.push_back(grant.group);
    hand_out_groups();
    return grant;
}

int JobScheduler::await_group(const Submission& job) {
    Waiter waiter{job};
    const auto is_less_urgent = [&](const Waiter* other) { return other->job.priority < job.priority; };
    waiters_.insert(std::ranges::find_if(waiters_, is_less_urgent), &waiter);
    hand_out_groups();
    while (!waiter.group) wait(handed_out_);
    return *waiter.group;
}

void JobScheduler::hand_out_groups() {
    for (Waiter* waiter : waiters_) {
        const Submission& job = waiter->job;
        const auto may_run = [&](int group) { return (job.groups >> group & 1) != 0; };
        const auto needs_no_switch = [&](int group) {
            return may_run(group) && last_space_[group].value_or(job.program.space) == job.program.space;
        };
        auto chosen = std::ranges::find_if(free_groups_, needs_no_switch);
        if (chosen == free_groups_.end()) chosen = std::ranges::find_if(free_groups_, may_run);
        if (chosen == free_groups_.end()) continue;
        waiter->group = *chosen;
        free_groups_.erase(chosen);
        handed_out_.notify();
    }
    std::erase_if(waiters_, [](const Waiter* waiter) { return waiter->group.has_value(); });
}

std::optional<int> JobScheduler::running_space(int group) const {
    return std::ranges::count(free_groups_, group) > 0 ? std::nullopt : last_space_.at(group);
}

void add_span(InferenceEvent& inference, std::string_view item, Level level) {
    const Picoseconds last_end = inference.host.empty() ? inference.submitted : inference.host.back().end;
    const Picoseconds start = std::max(last_end, inference.device_end);
    if (now() > start) inference.host.push_back({item, level, start, now()});
}

}  // namespace vpu
