#include "sim/device/worker/company.h"

#include <set>

#include "sim/session/deployment.h"

namespace vpu::device {
namespace {

/// Times the inferences of each group of tiles, from when all groups are warm until all have one.
class Stopwatch : public Sink {
public:
    explicit Stopwatch(std::size_t groups) : groups_(groups) {}

    void record(const TaskEvent& /*event*/) override {}
    void record(const BarrierEvent& /*event*/) override {}
    void record(const FifoEvent& /*event*/) override {}
    void record(const InferenceEvent& event) override {
        if (warm_.insert(event.first_tile).second) all_warm_at_ = event.completed;
        if (warm_.size() == groups_ && event.submitted >= all_warm_at_ && !has_enough())
            spreads[event.first_tile].add(latencies_of(event));
    }

    [[nodiscard]] bool has_enough() const { return spreads.size() == groups_; }

    std::map<int, LatencySpread> spreads;  ///< by first tile

private:
    std::size_t groups_;
    std::set<int> warm_;
    Picoseconds all_warm_at_ = 0;
};

}  // namespace

std::vector<double> slowdowns_side_by_side(const std::vector<Tenant>& tenants, NpuParameters chip) {
    // With no time outside the scheduler, each keeps its tiles busy, and its latency is its time on them.
    chip.host = {.job_scheduler = chip.host.job_scheduler};
    chip.power.pace = "sustained";
    chip.power.wake_us = 0;
    Scenario scenario{.path = "the models in flight", .devices = {{.chip = chip}}};
    for (const auto& [content, alone_on_tiles, inferences] : tenants) {
        Scenario::Stage stage{.kind = Scenario::Stage::Kind::blob,
                              .threads = inferences,
                              .model = model_of(open_blob(content))};
        for (int inference = 0; inference < inferences; ++inference) {
            const auto group = static_cast<int>(scenario.pes.size());
            scenario.pes.push_back({.group = group, .tiles = stage.model.blobs().front()->tiles});
            stage.pes.push_back(group);
        }
        scenario.models.push_back(
            {.arrivals = {.in_flight = inferences, .phases = inferences}, .stages = {std::move(stage)}});
    }

    Stopwatch stopwatch(scenario.pes.size());
    const Deployment deployment = deploy(
        scenario,
        {.sink = &stopwatch, .on_request = [&](const InferenceEvent&) { return !stopwatch.has_enough(); }});
    if (!deployment.stall.empty()) refuse("a schedule stalls beside another ({})", deployment.stall.front());

    std::vector<double> slowdowns;
    auto group = stopwatch.spreads.begin();
    for (const Tenant& tenant : tenants) {
        double sum_us = 0;
        for (int inference = 0; inference < tenant.inferences; ++inference)
            sum_us += to_us(group++->second.mean().end_to_end);
        // Below 1 only with a pace that is slower than the sustained one.
        slowdowns.push_back(std::max(sum_us / tenant.inferences / to_us(tenant.alone_on_tiles), 1.0));
    }
    return slowdowns;
}

}  // namespace vpu::device
