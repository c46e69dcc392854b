#include "sim/device/worker/pacer.h"

#include "sim/device/worker/company.h"

namespace vpu::device {
namespace {

/// OpenVINO's plugin really runs, for 7 to 10 µs of each request. That part of the framework's time is spent.
constexpr double real_plugin_us = 7;

Clock::duration on_the_wall(Picoseconds time) {
    return std::chrono::round<Clock::duration>(std::chrono::duration<Picoseconds, std::pico>(time));
}

void fail(Pacer::Inference& inference, const Failure& failure) {
    if (inference.announce) std::exchange(inference.announce, nullptr)({.failure = failure});
}

}  // namespace

bool Pacer::start_jobs() {
    while (Queue::Job* job = queue_.startable()) {
        Inference& inference = job->work;
        const auto [known, is_new] = inference.graph->runs.try_emplace(inference.conditions);
        auto& run = known->second;
        if (is_new) {
            helpers_.run([&] { return run_alone(inference.graph->content, chip_, inference.conditions); },
                         [keep = inference.graph, &run](auto outcome) { run = std::move(outcome); });
        }
        if (!run) return false;
        if (run->failure) fail(inference, *run->failure);
        inference.alone = run->value;
        const bool is_asleep = queue_.running().empty() && job->submitted >= asleep_from_;
        const Picoseconds waking = is_asleep ? from_us(chip_.power.wake_us) : 0;
        queue_.start(*job, on_the_wall(run->failure ? 0 : waking + run->value->on_tiles));
        if (run->failure) inference.graph->runs.erase(known);  // it may have been the host's, and pass
    }
    return true;
}

bool Pacer::set_slowdowns() {
    std::list<Queue::Job>& jobs = queue_.running();
    if (jobs.empty()) return true;
    Company company;
    std::map<std::size_t, std::shared_ptr<Graph>> graphs;
    for (const Queue::Job& job : jobs) {
        ++company[job.work.graph->model.fingerprint];
        graphs[job.work.graph->model.fingerprint] = job.work.graph;
    }

    const auto [known, is_new] = slowdowns_.try_emplace(company);
    auto& slowdowns = known->second;
    if (jobs.size() == 1) {
        slowdowns = {{1.0}};
    } else if (is_new) {
        std::vector<Tenant> tenants;
        for (const auto& [fingerprint, graph] : graphs)
            tenants.push_back({graph->content, graph->model.at_bounds->on_tiles, company[fingerprint]});
        helpers_.run([&] { return slowdowns_side_by_side(tenants, chip_); },
                     [keep = graphs, &slowdowns](auto outcome) { slowdowns = std::move(outcome); });
    }
    if (!slowdowns) return false;
    for (Queue::Job& job : jobs) {
        if (slowdowns->failure) fail(job.work, *slowdowns->failure);
        if (!job.work.announce) continue;
        const auto place = std::distance(company.begin(), company.find(job.work.graph->model.fingerprint));
        queue_.set_slowdown(job, slowdowns->value[place]);
    }
    if (slowdowns->failure) slowdowns_.erase(known);
    return true;
}

Clock::time_point Pacer::announce_ends(Clock::time_point time) {
    Clock::time_point next = Clock::time_point::max();
    for (Queue::Job& job : queue_.running()) {
        if (!job.work.announce) continue;
        // Early enough to reach the application on a busy host, and late enough to count most of the company.
        const Clock::time_point due = job.end - std::chrono::microseconds(400) - (job.end - job.start) / 10;
        if (const bool may_get_company = job.tiles < chip_.tiles; may_get_company && due > time) {
            next = std::min(next, due);
            continue;
        }
        // All of the host's time is put at the end, which changes no latency and adds to that margin.
        const Clock::time_point completed = job.end + on_the_wall(job.work.alone->in_host);
        asleep_from_ = std::max(asleep_from_, completed);
        job.work.graph->latest_run = job.work.alone;
        job.work.graph->latest_power_mode = job.work.conditions.power_mode;
        ledger_.add_inference(*job.work.graph, job.submitted, completed);
        const auto spent =
            on_the_wall(from_us(std::min(real_plugin_us, chip_.host.framework.both_ways_us())));
        std::exchange(job.work.announce, nullptr)({Completion{job.start, completed - spent}});
    }
    return next;
}

Clock::time_point Pacer::advance() {
    const Clock::time_point now = Clock::now();
    for (; start_jobs() && set_slowdowns(); queue_.step()) {
        const Clock::time_point event = queue_.next_event(),
                                announcement = announce_ends(std::min(event, now));
        if (event > now) return std::min(event, announcement);
    }
    return Clock::time_point::max();
}

}  // namespace vpu::device
