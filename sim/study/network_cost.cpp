#include "sim/study/network_cost.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "models/isa/traits.h"
#include "models/support/error.h"
#include "sim/analysis/analysis.h"
#include "sim/io/text.h"
#include "sim/session/session.h"
#include "sim/study/cost_rows.h"
#include "sim/study/network_rows.h"
#include "sim/study/workers.h"

namespace vpu {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Latencies, device, firmware, end_to_end)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RangeFactors, device, end_to_end)

namespace {

/// A blob on a chip under a load. Rows that differ only in what they take from the run share one.
struct Trial {
    std::string blob;
    ConfigChoice config;
    int requests = 1;
    std::string place;  ///< of its first row
    bool ramps = true;
    int sampled_inferences = 0;

    Latencies sustained;
    RangeFactors range;
    std::vector<Latencies> ramp;

    [[nodiscard]] auto identity() const {
        return std::tie(blob, config.name_or_file, config.overrides, requests);
    }
};

void note(std::vector<std::string>& notices, std::string notice) {
    if (std::ranges::count(notices, notice) == 0) notices.push_back(std::move(notice));
}

std::string config_of_row(const CsvRow& row, Platform platform, std::vector<std::string>& notices) {
    if (!row.has("cpu")) return {};
    std::string preset = preset_of_cpu(row.text("cpu"));
    if (preset.empty()) {
        note(notices,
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
        const Blob blob = load_blob(network.blob);
        const Platform platform = blob.platform;
        for (const std::string& notice : blob.notices)
            note(notices, fmt::format("{}: {}", blob.path, notice));
        if (stated != 0 && stated != number(platform))
            refuse("{} is compiled for platform {}, not {}", network.blob, number(platform), stated);
        if (config.name_or_file.empty()) {
            config.name_or_file = config_of_row(row, platform, notices);
        } else if (load_parameters(config).platform != number(platform)) {
            note(notices, fmt::format("the config is not for platform {}, so those rows stay empty",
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

nlohmann::json run_trial(const Trial& trial, bool wants_ramp) {
    Blob blob = load_blob(trial.blob);
    const NpuParameters parameters = load_parameters(blob.platform, trial.config);
    if (wants_ramp) return simulate_ramp(blob, parameters, trial.requests, trial.sampled_inferences);
    const RunResult run = simulate(blob, parameters, {.requests = trial.requests});
    if (!run.stall.empty()) refuse("the schedule stalls ({})", run.stall.front());
    return {run.spread.inferences > 0 ? run.spread.mean() : run.first, analyse(blob, run).range};
}

void run_trials(std::vector<Trial>& trials) {
    std::vector<std::pair<Trial*, bool>> jobs;
    for (Trial& trial : trials) {
        jobs.emplace_back(&trial, false);
        if (trial.ramps && trial.sampled_inferences > 0) jobs.emplace_back(&trial, true);
    }
    run_in_workers(
        jobs.size(), available_cores(),
        [&](std::size_t job) { return run_trial(*jobs[job].first, jobs[job].second).dump(); },
        [&](std::size_t job, const WorkerResult& result) {
            const auto [trial, is_ramp] = jobs[job];
            if (!result.ok) refuse("{}: {}", trial->place, result.text);
            const auto answer = nlohmann::json::parse(result.text);
            if (is_ramp) {
                answer.get_to(trial->ramp);
            } else {
                answer[0].get_to(trial->sustained);
                answer[1].get_to(trial->range);
            }
        });
}

double sampled_us(const Trial& trial, const Sampling& sampling, Picoseconds Latencies::*level) {
    std::vector<double> samples(sampling.samples, to_us(trial.sustained.*level));
    for (int i = 0; i < sampling.samples && sampling.warm_ups + i < std::ssize(trial.ramp); ++i)
        samples[i] = to_us(trial.ramp[sampling.warm_ups + i].*level);
    if (!sampling.is_median) return std::reduce(samples.begin(), samples.end()) / sampling.samples;
    std::ranges::sort(samples);
    return std::midpoint(samples[(samples.size() - 1) / 2], samples[samples.size() / 2]);
}

Prediction prediction_of(const NetworkRow& network, const Trial& trial) {
    const bool on_device = network.metric == Metric::device;
    const auto level = on_device ? &Latencies::device : &Latencies::end_to_end;
    const double time_us =
        network.sampling ? sampled_us(trial, *network.sampling, level) : to_us(trial.sustained.*level);
    // Little's law gives the throughput.
    const double value = network.metric == Metric::throughput ? network.unit_us * trial.requests / time_us
                                                              : time_us / network.unit_us;
    const double factor = on_device ? trial.range.device : trial.range.end_to_end;
    return {value, value / factor, value * factor};
}

}  // namespace

NetworkPredictions predict_networks(const std::vector<CsvRow>& rows, const std::string& blob_folder,
                                    const ConfigChoice& choice) {
    NetworkPredictions predictions;
    std::vector<Trial> trials;
    std::map<std::size_t, std::pair<NetworkRow, std::size_t>>
        networks;  // by row, with the number of the trial
    for (const CsvRow& row : rows) {
        const NetworkRow network = network_of_row(row, blob_folder);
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
