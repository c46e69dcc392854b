#include "sim/session/deployment.h"

#include <fmt/format.h>

#include "models/support/error.h"
#include "models/support/words.h"
#include "sim/session/sequencer.h"

namespace vpu {
namespace {

/// Returns the account of a stall.
std::vector<std::string> run_machine(Machine& machine, const std::string& path) {
    std::vector<std::string> stall;
    try {
        run_simulation();
        stall = machine.describe_stall();
    } catch (const ScheduleFault& fault) {
        stall = {fault.what()};
    } catch (const BadInput& error) {
        const std::vector<std::string> jobs = machine.describe_jobs();
        if (jobs.empty()) refuse_at(path, error);
        refuse("{}: {}, while running {}", path, error.what(), fmt::join(jobs, " and "));
    }
    if (const auto jobs = machine.describe_jobs(); !stall.empty() && !jobs.empty())
        stall.push_back(fmt::format("running: {}", fmt::join(jobs, ", ")));
    return stall;
}

void add_model_notices(const Scenario& scenario, const Scenario::Model& model, const ModelFigures& figures,
                       std::vector<std::string>& notices) {
    constexpr int samples_for_p99 = 100;
    for (std::size_t stage = 0; stage < model.stages.size(); ++stage) {
        if (!figures.stages[stage].queue_grows) continue;
        notices.push_back(fmt::format(
            "{} is overloaded: the queue of {} has reached {} and still grows, so a longer run has longer "
            "latencies.",
            model.name, model.stages[stage].name, counted(figures.stages[stage].peak_queue, "request")));
    }
    if (figures.dropped > 0) {
        notices.push_back(fmt::format("{} dropped {} of {} at its full first queue.", model.name,
                                      figures.dropped, counted(figures.arrived, "request")));
    }
    if (figures.missed_deadlines > 0)
        notices.push_back(
            fmt::format("{} missed {}.", model.name, counted(figures.missed_deadlines, "deadline")));
    if (figures.completed < samples_for_p99) {
        notices.push_back(fmt::format("{} completed {}, too few for a p99.", model.name,
                                      counted(figures.completed, "request")));
    }
    const auto is_late = [&](Picoseconds time) {
        return model.arrivals.offset + time >= scenario.measured.to;
    };
    if (const auto late = std::ranges::count_if(model.arrivals.times, is_late); late > 0)
        notices.push_back(
            fmt::format("duration_ms leaves out {} of {}.", counted(late, "arrival"), model.name));
}

}  // namespace

Deployment deploy(const Scenario& scenario, const Instruments& instruments) {
    Deployment deployment;
    deployment.log.from = scenario.trace_from;
    deployment.log.until = instruments.are_recording() ? 0 : scenario.measured.to;
    deployment.notices = scenario.notices;

    Machine machine("machine", scenario, instruments, deployment);
    std::deque<Sequencer> sequencers;
    for (int model = 0; model < std::ssize(scenario.models); ++model)
        sequencers.emplace_back(fmt::format("model_{}", model).c_str(), model, machine);

    deployment.stall = run_machine(machine, scenario.path);
    deployment.first_chip = machine.first_chip();
    if (!deployment.stall.empty() || instruments.are_recording()) {
        deployment.pes.clear();
        deployment.resources.clear();
        return deployment;
    }
    machine.finish();
    std::vector<std::size_t> models;
    for (std::size_t model = 0; model < sequencers.size(); ++model) {
        ModelFigures& figures = deployment.models.emplace_back(sequencers[model].finish());
        add_model_notices(scenario, scenario.models[model], figures, deployment.notices);
        figures.bottleneck = find_bottleneck(scenario, deployment, std::span(&model, 1));
        models.push_back(model);
    }
    deployment.bottleneck = find_bottleneck(scenario, deployment, models);
    deployment.metrics = metrics_of(scenario, deployment);
    return deployment;
}

}  // namespace vpu
