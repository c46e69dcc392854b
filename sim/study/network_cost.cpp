#include "sim/study/network_cost.h"

#include <algorithm>
#include <numeric>

#include "models/isa/traits.h"
#include "sim/io/text.h"
#include "sim/io/workers.h"
#include "sim/session/lone_run.h"
#include "sim/session/power_limit.h"
#include "sim/session/session.h"
#include "sim/study/cost_rows.h"
#include "sim/study/network_rows.h"
#include "sim/study/probes.h"

namespace vpu {

namespace {

struct Sustained {
    Latencies latencies;
    RangeFactors range;
    std::vector<Picoseconds> cpu_times;
};

/// A blob on a chip under a load. Rows that differ only in what they take from the run share one.
struct Trial {
    std::string blob;
    ConfigChoice config;
    int requests = 1;
    std::string place;  ///< of its first row
    bool ramps = true;
    int sampled_inferences = 0;

    Sustained sustained;
    std::vector<Latencies> ramp;

    [[nodiscard]] auto identity() const {
        return std::tie(blob, config.name_or_file, config.overrides, requests);
    }
};

std::string config_of_row(const CsvRow& row, Platform platform, std::vector<std::string>& notices) {
    if (!row.has("cpu")) return {};
    std::string preset = preset_of_cpu(row.text("cpu"));
    if (preset.empty()) {
        note_once(
            notices,
            fmt::format("there is no preset for the CPU {}, so its rows run on the default for platform {}",
                        in_quotes(row.text("cpu")), number(platform)));
    }
    return preset;
}

/// Refuses what would fail later, so that a mistake in the last row does not wait for all the simulations.
/// Gives nothing for a blob of another platform than the chosen config's.
std::optional<Trial> plan_trial(const CsvRow& row, const NetworkRow& network, ConfigChoice config,
                                std::vector<std::string>& notices) {
    const int stated = row.has("platform") ? number(platform_of_row(row, "platform")) : 0;
    try {
        const Workload workload = open_network(network.blob);
        if (workload.model.is_package)
            note_once(notices,
                      fmt::format("{}: its CPU parts and copies are measured on this machine", network.blob));
        const auto platform = static_cast<Platform>(workload.chip.platform);
        for (const Blob* blob : workload.model.blobs()) {
            for (const std::string& notice : blob->notices)
                note_once(notices, fmt::format("{}: {}", blob->path, notice));
        }
        if (stated != 0 && stated != number(platform))
            refuse("{} is compiled for platform {}, not {}", network.blob, number(platform), stated);
        if (config.name_or_file.empty()) {
            config.name_or_file = config_of_row(row, platform, notices);
        } else if (load_parameters(config).platform != number(platform)) {
            note_once(notices, fmt::format("the config is not for platform {}, so those rows stay empty",
                                           number(platform)));
            return std::nullopt;
        }
        if (!network.harness.empty())
            config.overrides.insert(config.overrides.begin(), "host.harness=" + network.harness);
        const std::string pace = load_parameters(platform, config).power.pace;
        // A run of samples starts cold anyway, and goes on as a sustained one. Occasional samples are all
        // alike.
        if (network.sampling && pace == "cold") config.overrides.emplace_back("power.pace=sustained");
        return Trial{network.blob, config, network.requests.value_or(traits(platform).throughput_requests),
                     row.place(), pace != "occasional"};
    } catch (const BadInput& error) {
        refuse_at(row.place(), error);
    }
}

Request request_of(const Trial& trial, int iterations = 0) {
    return {open_workload({trial.blob, {}, trial.config}),
            {.requests = trial.requests, .iterations = iterations}};
}

Sustained run_sustained(const Trial& trial) {
    const Result result = simulate(request_of(trial));
    if (!result.stall.empty()) refuse("the schedule stalls ({})", result.stall.front());
    if (!result.joined) {
        const auto& [run, analysis, outputs, layers] = result.parts.front().npu.value();
        return {run.spread.inferences > 0 ? run.spread.mean() : run.first, analysis.range};
    }
    if (result.throughput_fps == 0) refuse("{}: no part of it runs on the NPU", trial.blob);
    if (!result.measured_throughput_fps) refuse("{}: {}", trial.blob, result.notices.back());
    Latencies sum = result.joined->latencies;
    const RangeFactors range{result.range_us(Level::device)[1] / to_us(sum.device),
                             result.range_us(Level::end_to_end)[1] / to_us(sum.end_to_end)};
    sum.end_to_end = from_us(1e6 * trial.requests / *result.measured_throughput_fps);
    return {sum, range, result.cpu_times()};
}

std::vector<Latencies> run_ramp(const Trial& trial) {
    Request request = request_of(trial, trial.sampled_inferences);
    if (has_power_limit(request.workload))
        settle_power_limits(request.workload, {.requests = trial.requests});
    return simulate_ramp(std::move(request), trial.sustained.cpu_times);
}

void run_trials(std::vector<Trial>& trials) {
    std::vector<Trial*> sampled;
    for (Trial& trial : trials) {
        if (trial.ramps && trial.sampled_inferences > 0) sampled.push_back(&trial);
    }
    const auto value_of = [](const Trial& trial, const auto& outcome) {
        if (outcome.failure) refuse("{}: {}", trial.place, outcome.failure->message);
        return outcome.value;
    };
    const auto sustained = in_workers(trials.size(), [&](std::size_t i) { return run_sustained(trials[i]); });
    for (std::size_t i = 0; i < trials.size(); ++i) trials[i].sustained = value_of(trials[i], sustained[i]);
    const auto ramps = in_workers(sampled.size(), [&](std::size_t i) { return run_ramp(*sampled[i]); });
    for (std::size_t i = 0; i < sampled.size(); ++i) sampled[i]->ramp = value_of(*sampled[i], ramps[i]);
}

double sampled_us(const Trial& trial, const Sampling& sampling, Picoseconds Latencies::*level) {
    std::vector<double> samples(sampling.samples, to_us(trial.sustained.latencies.*level));
    for (int i = 0; i < sampling.samples && sampling.warm_ups + i < std::ssize(trial.ramp); ++i)
        samples[i] = to_us(trial.ramp[sampling.warm_ups + i].*level);
    if (!sampling.is_median) return std::reduce(samples.begin(), samples.end()) / sampling.samples;
    std::ranges::sort(samples);
    return std::midpoint(samples[(samples.size() - 1) / 2], samples[samples.size() / 2]);
}

Prediction prediction_of(const NetworkRow& network, const Trial& trial) {
    const bool on_device = network.metric == RowMetric::device;
    const auto level = on_device ? &Latencies::device : &Latencies::end_to_end;
    const double time_us = network.sampling ? sampled_us(trial, *network.sampling, level)
                                            : to_us(trial.sustained.latencies.*level);
    // Little's law gives the throughput.
    const double value = network.metric == RowMetric::throughput ? network.unit_us * trial.requests / time_us
                                                                 : time_us / network.unit_us;
    const double factor = on_device ? trial.sustained.range.device : trial.sustained.range.end_to_end;
    return {value, value / factor, value * factor};
}

}  // namespace

NetworkPredictions predict_networks(const std::vector<CsvRow>& rows, const std::string& blob_folder,
                                    const ConfigChoice& choice) {
    NetworkPredictions predictions;
    std::vector<Trial> trials;
    Probes probes;
    std::map<std::size_t, std::pair<NetworkRow, std::size_t>>
        networks;  // by row, with the number of the trial
    for (const CsvRow& row : rows) {
        NetworkRow network = network_of_row(row, blob_folder);
        if (probe_of_row(row)) network.blob = probes.blob(row);
        const std::optional<Trial> planned = plan_trial(row, network, choice, predictions.notices);
        if (!planned) continue;
        auto trial = std::ranges::find(trials, planned->identity(), &Trial::identity);
        if (trial == trials.end()) trial = trials.insert(trial, *planned);
        if (const auto& sampling = network.sampling)
            trial->sampled_inferences =
                std::max(trial->sampled_inferences, sampling->warm_ups + sampling->samples);
        networks.try_emplace(&row - rows.data(), network, trial - trials.begin());
    }
    run_trials(trials);
    for (const auto& [row, network] : networks)
        predictions.by_row[row] = prediction_of(network.first, trials[network.second]);
    return predictions;
}

}  // namespace vpu
