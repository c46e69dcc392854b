#include "sim/session/sequencer.h"

#include <fmt/core.h>

#include "sim/io/text.h"

namespace vpu {

Sequencer::Sequencer(const sc_core::sc_module_name& name, int model, Machine& machine)
    : Block(name),
      number_(model),
      model_(machine.scenario().models[model]),
      measured_(machine.scenario().measured),
      machine_(machine),
      deployment_(machine.deployment()),
      request_track_(deployment_.log.add_track("model " + model_.name, "requests")),
      allowed_in_flight_(model_.arrivals.phases > 1 ? 1 : model_.arrivals.in_flight) {
    ActivityLog& log = deployment_.log;
    const std::string group = "model " + model_.name;
    for (const Scenario::Stage& plan : model_.stages) {
        const int stage = static_cast<int>(stages_.size());
        stages_.emplace_back(plan, measured_, log, log.add_queue(group, "queue of " + plan.name));
        for (int thread = 0; thread < plan.threads; ++thread) {
            const int track =
                log.add_track(group, plan.threads == 1 ? plan.name : fmt::format("{} {}", plan.name, thread));
            spawn(fmt::format("stage_{}_thread_{}", stage, thread).c_str(),
                  [this, stage, track] { serve(stage, track); });
        }
    }
    spawn("arrivals", [this] {
        wait(sc_core::SC_ZERO_TIME);  // until the threads have come to their queues
        model_.arrivals.kind == ArrivalPlan::Kind::closed ? keep_in_flight() : follow_arrivals();
    });
    for (int request = allowed_in_flight_; request < model_.arrivals.in_flight; ++request)
        spawn(fmt::format("late_request_{}", request).c_str(), [this, request] { let_in_late(request); });
}

void Sequencer::keep_in_flight() {
    const RequestQueue& first = stages_.front().queue;
    while (now() < measured_.to && next_request_ < model_.arrivals.count && !has_enough_) {
        if (in_flight_ < allowed_in_flight_ && first.has_room()) {
            admit();
        } else {
            wait(may_admit_ | first.room_made());
        }
    }
}

void Sequencer::let_in_late(int request) {
    const int phases = model_.arrivals.phases;
    wait(may_admit_);  // until the first request is done
    sleep_for(std::min(request, phases - 1) * (last_on_device_ / phases));
    ++allowed_in_flight_;
    may_admit_.notify();
}

void Sequencer::follow_arrivals() {
    ArrivalClock clock(model_.arrivals, machine_.scenario().seed, fold_name(model_.name));
    for (auto time = clock.next(); time && *time < measured_.to; time = clock.next()) {
        sleep_until(*time);
        admit();
    }
}

void Sequencer::admit() {
    const QueuedRequest request{static_cast<std::uint64_t>(next_request_++), now()};
    const int count = measured_.contains(now()) ? 1 : 0;
    figures_.arrived += count;
    if (stages_.front().queue.has_room()) {
        ++in_flight_;
        stages_.front().queue.push(request);
        return;
    }
    figures_.dropped += count;
    if (model_.deadline) figures_.missed_deadlines += count;
}

void Sequencer::serve(int stage, int track) {
    while (auto request = stages_[stage].queue.take()) {
        const ActivityLog::Activity label{
            .track = track, .model = number_, .stage = stage, .request = request->number};
        work_on(*request, stages_[stage], label);
        if (stage + 1 == std::ssize(stages_)) {
            retire(*request);
        } else {
            hand_on(*request, stages_[stage], stages_[stage + 1].queue, label);
        }
    }
}

Machine::Execution Sequencer::run_parts(const Scenario::Stage& plan, const ActivityLog::Activity& label) {
    const Picoseconds taken = now();
    Machine::Execution cost;
    for (std::size_t part = 0; part < plan.model.parts.size(); ++part) {
        if (part < plan.cpu_times.size() && plan.cpu_times[part] > 0)
            cost.waited += machine_.cores().run([&] { sleep_for(plan.cpu_times[part]); });
        if (const auto& blob = plan.model.parts[part].blob)
            machine_.execute(*blob, plan, model_.priority, label, cost);
    }
    last_on_device_ = cost.on_device;
    if (const auto& on_request = machine_.instruments().on_request) {
        has_enough_ |= !on_request({.inference = static_cast<std::uint32_t>(label.request),
                                    .cold = !cost.is_warm,
                                    .submitted = taken,
                                    .device_start = now() - cost.on_device,
                                    .device_end = now(),
                                    .completed = now()});
    }
    return cost;
}

void Sequencer::work_on(QueuedRequest& request, Stage& stage, const ActivityLog::Activity& label) {
    const Scenario::Stage& plan = stage.plan;
    const Picoseconds taken = now();
    Machine::Execution cost;
    if (plan.kind == Scenario::Stage::Kind::blob) {
        cost = run_parts(plan, label);
    } else if (plan.kind == Scenario::Stage::Kind::transfer) {
        cost.waited = machine_.cores().run([&] { machine_.copy(plan.bytes, plan.gb_s); });
    } else {
        cost.waited = machine_.cores().run([&] { sleep_for(plan.time); });
    }

    const Picoseconds start = taken + cost.waited;
    request.waited += start - request.enqueued;
    stage.working += measured_.share(measured_.overlap(start, now()));
    stage.holding_pes += measured_.share(cost.held);
    deployment_.log.add(label.as(ActivityLog::Kind::blocked, taken, start));
    deployment_.log.add(label.as(ActivityLog::Kind::work, start, now()));
    if (!measured_.contains(now())) return;
    ++stage.served;
    stage.waited_us += to_us(start - request.enqueued);
    stage.worked_us += to_us(now() - start);
    stage.on_device_us += to_us(cost.on_device);
}

void Sequencer::hand_on(QueuedRequest& request, Stage& stage, RequestQueue& next,
                        const ActivityLog::Activity& label) {
    const Picoseconds done = now();
    while (!next.has_room() && now() < measured_.to) wait(to_sc_time(measured_.to - now()), next.room_made());
    request.waited += now() - done;
    stage.blocked += measured_.share(measured_.overlap(done, now()));
    deployment_.log.add(label.as(ActivityLog::Kind::blocked, done, now()));
    next.push(request);
}

void Sequencer::retire(const QueuedRequest& request) {
    --in_flight_;
    may_admit_.notify();
    deployment_.log.add(
        {request_track_, ActivityLog::Kind::request, number_, 0, request.number, request.arrived, now()});
    if (now() >= measured_.to) count_unfinished(request);
    if (!measured_.contains(now())) return;
    ++figures_.completed;
    figures_.latency.sorted.push_back(now() - request.arrived);
    figures_.queueing.sorted.push_back(request.waited);
    if (model_.deadline && figures_.latency.sorted.back() > *model_.deadline) ++figures_.missed_deadlines;
}

void Sequencer::count_unfinished(const QueuedRequest& request) {
    ++figures_.unfinished;
    if (model_.deadline && measured_.to - request.arrived > *model_.deadline) ++figures_.missed_deadlines;
}

StageFigures Sequencer::figures_of(Stage& stage) {
    const Scenario::Stage& plan = stage.plan;
    const auto served = static_cast<double>(std::max<std::int64_t>(stage.served, 1));
    StageFigures figures{.resource = static_cast<int>(deployment_.resources.size()),
                         .served = stage.served,
                         .blocked = stage.blocked / plan.threads,
                         .mean_wait_us = stage.waited_us / served,
                         .mean_work_us = stage.worked_us / served,
                         .mean_device_us = stage.on_device_us / served};
    stage.queue.finish(figures);
    // A closed loop slows down instead.
    figures.queue_grows &= model_.arrivals.kind != ArrivalPlan::Kind::closed;

    double utilisation = stage.working / plan.threads;
    if (!plan.pes.empty())
        utilisation = std::max(utilisation, stage.holding_pes / static_cast<double>(plan.pes.size()));
    deployment_.resources.push_back({fmt::format("stage {} of {}", plan.name, model_.name), "stage",
                                     utilisation, machine_.resources_of(plan)});
    return figures;
}

ModelFigures Sequencer::finish() {
    for (Stage& stage : stages_) {
        for (const QueuedRequest& request : stage.queue.requests()) count_unfinished(request);
        figures_.stages.push_back(figures_of(stage));
    }
    figures_.throughput_fps = 1e6 * static_cast<double>(figures_.completed) / to_us(measured_.length());
    std::ranges::sort(figures_.latency.sorted);
    std::ranges::sort(figures_.queueing.sorted);
    return std::move(figures_);
}

}  // namespace vpu
