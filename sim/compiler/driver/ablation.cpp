#include "sim/compiler/driver/ablation.h"

#include "models/support/error.h"
#include "sim/compiler/driver/options.h"
#include "sim/report/text_layout.h"
#include "sim/session/session.h"
#include "sim/study/workers.h"

namespace vpu::compiler {
namespace {

PassChoice with_switched(PassChoice passes, const Pass& pass) {
    if (passes.runs(pass)) {
        passes.disabled.emplace(pass.name);
    } else {
        passes.disabled.erase(std::string(pass.name));
        passes.enabled.emplace(pass.name);
    }
    return passes;
}

Picoseconds device_latency(const Network& network, const Target& target, const PassChoice& passes) {
    const std::string image = compile(network, target, passes);
    Blob blob = load_blob({image.begin(), image.end()}, network.name);
    const RunResult run = simulate(blob, target.chip, {});
    if (!run.stall.empty()) refuse("the schedule stalls ({})", run.stall.front());
    return latencies_of(run.timeline.inference).device;
}

}  // namespace

std::string ablate(const Source& source, const Target& target, const PassChoice& passes) {
    const Network network = lower_model(source, passes).network;
    const std::vector<LevelPass> all = all_passes();
    std::vector<WorkerResult> results(all.size() + 1);  // the last is of the passes as chosen
    const auto measure = [&](std::size_t index) {
        if (index == all.size()) return device_latency(network, target, passes);
        const PassChoice switched = with_switched(passes, all[index].pass);
        if (all[index].level < Level::instructions) return device_latency(network, target, switched);
        return device_latency(lower_model(source, switched).network, target, switched);
    };
    run_in_workers(
        results.size(), available_cores(), [&](std::size_t index) { return std::to_string(measure(index)); },
        [&](std::size_t index, WorkerResult result) { results[index] = std::move(result); });
    if (!results.back().ok) refuse("{}", results.back().text);

    const double chosen_us = to_us(std::stoll(results.back().text));
    std::vector<TextRow> rows;
    std::string failures;
    for (std::size_t index = 0; index < all.size(); ++index) {
        const auto& [level, pass] = all[index];
        const bool runs = passes.runs(pass);
        TextRow& row = rows.emplace_back(
            TextRow{std::string(pass.name), level_label(level), runs ? "on" : "off", "-", "-"});
        if (!results[index].ok) {
            failures += wrapped(
                "", fmt::format("{} {}: {}.", runs ? "Without" : "With", pass.name, results[index].text));
            continue;
        }
        const double switched_us = to_us(std::stoll(results[index].text));
        row[3] = fmt::format("{:.1f}", switched_us);
        row[4] = fmt::format("{:.1f}", runs ? switched_us - chosen_us : chosen_us - switched_us);
        if (row[4] == "-0.0") row[4] = "0.0";
    }
    constexpr auto figure = Column::Kind::number;
    return fmt::format(
        "Device latency: {:.1f} us. Each pass is switched alone, so their worths do not add up.\n\n{}{}",
        chosen_us,
        lay_out({{"Pass"}, {"Level"}, {"State"}, {"Switched us", figure}, {"Worth us", figure}}, rows),
        failures);
}

}  // namespace vpu::compiler
