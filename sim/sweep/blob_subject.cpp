#include <fmt/format.h>

#include "models/custom_operators/invocation.h"
#include "sim/analysis/totals.h"
#include "sim/session/session.h"
#include "sim/sweep/fingerprint.h"
#include "sim/sweep/subject.h"

namespace vpu {
namespace {

/// `run` says how much of the latency rests on these. That takes the analysis, which a sweep skips.
void note_assumptions(const Timeline& timeline, std::vector<std::string>& notices) {
    bool default_costs = false;
    bool assumed_densities = false;
    for (const TaskEvent& task : timeline.tasks) {
        if (const auto* shave = std::get_if<ShaveWork>(&task.work)) default_costs |= shave->cost_is_default;
        if (const auto* dpu = std::get_if<DpuWork>(&task.work)) assumed_densities |= dpu->density_assumed;
    }
    if (default_costs) notices.emplace_back("Some SHAVE kernels have an unmeasured cost.");
    if (!custom::operators_in(timeline.tasks).empty())
        notices.push_back(fmt::format("{}.", custom::cost_notice));
    if (assumed_densities) notices.emplace_back("Some sparse tensors have an assumed density.");
}

class BlobSubject : public Subject {
public:
    BlobSubject(const std::string& path, const SubjectOptions& options)
        : blob_(load_blob(path, options.blob_index)),
          chip_(load_parameters(blob_.platform, options.config)),
          requests_(options.requests.value_or(1)) {}

    [[nodiscard]] std::vector<std::string> files() const override { return {blob_.path}; }

    [[nodiscard]] std::string fingerprint() const override {
        NpuParameters chip = chip_;
        return fmt::format("{} {} {}", fingerprint_of(blob_), requests_, config_to_yaml(table_of(chip)));
    }

    Outcome measure(std::span<const Setting> settings) override {
        apply_settings(settings, table_of(chip_));
        return measure_blob(blob_, chip_, requests_);
    }

private:
    Blob blob_;
    NpuParameters chip_;
    int requests_;
};

}  // namespace

Outcome measure_blob(Blob& blob, const NpuParameters& chip, int requests) {
    const RunResult run = simulate(blob, chip, {.requests = requests});
    if (!run.stall.empty())
        return {.error = fmt::format("the schedule stalls: {}", fmt::join(run.stall, "; "))};

    std::uint64_t ddr_bytes = 0;
    for (const TaskEvent& task : run.timeline.tasks) {
        if (const DmaWork* dma = scheduled_dma(task)) ddr_bytes += ddr_traffic(dma->descriptor);
    }
    const Latencies latencies = latencies_of(run.timeline.inference);
    Outcome outcome{.figures = {{"device_us", to_us(latencies.device)},
                                {"firmware_us", to_us(latencies.firmware)},
                                {"end_to_end_us", to_us(latencies.end_to_end)},
                                {"throughput_fps", run.throughput_fps},
                                {"ddr_traffic_bytes", static_cast<double>(ddr_bytes)}},
                    .notices = blob.notices};
    HardwareCosts costs;
    costs.add_tiles(chip);
    costs.add_ddr(chip);
    costs.add_to(outcome);
    outcome.notices.insert(outcome.notices.end(), run.notices.begin(), run.notices.end());
    if (const int used = std::min(chip.tiles / blob.tiles, requests) * blob.tiles; used < chip.tiles)
        outcome.notices.emplace_back("The costs include tiles that the blob leaves unused.");
    note_assumptions(run.timeline, outcome.notices);
    return outcome;
}

std::unique_ptr<Subject> open_blob_subject(const std::string& path, const SubjectOptions& options) {
    return std::make_unique<BlobSubject>(path, options);
}

}  // namespace vpu
