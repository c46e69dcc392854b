#include "sim/study/tuning.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>

#include "models/isa/traits.h"
#include "sim/analysis/model_facts.h"
#include "sim/io/naming.h"
#include "sim/io/workers.h"
#include "sim/session/session.h"

namespace vpu {
namespace {

/// Settings of which at most one is taken.
using Alternatives = std::vector<CompileSettings>;

bool mentions(const CompileChoice& choice, std::string_view word) {
    return std::ranges::any_of(choice.options(),
                               [&](const std::string& option) { return option.find(word) != option.npos; });
}

Alternatives tile_alternatives(const CompileChoice& given, int used, int most) {
    if (given.tiles || mentions(given, "NPU_TILES")) return {};
    Alternatives all;
    if (!mentions(given, "PERFORMANCE_HINT")) all.push_back({{"property", "PERFORMANCE_HINT", "THROUGHPUT"}});
    for (int tiles = 1; tiles <= most; ++tiles) {
        if (tiles != used) all.push_back({{"tiles", "", std::to_string(tiles)}});
    }
    return all;
}

Alternatives management_alternatives(const CompileChoice& given, const ModelFacts& facts) {
    if (!facts.has_partial_management || mentions(given, full_management().name)) return {};
    return {{full_management()}};
}

/// Each type with each layout. Only a picture can be bytes.
Alternatives input_alternatives(const CompileChoice& given, const ModelFacts& facts) {
    CompileSettings halves, bytes, interleaved;
    for (const DataInput& input : facts.data_inputs) {
        const DataType type = given.input_types.empty() ? input.tensor->type : DataType::unknown;
        if (type == DataType::f32) halves.push_back(input.as_f16());
        if (input.is_picture && is_float(type)) bytes.push_back(input.given("input_type", "u8"));
        if (input.is_planar && given.input_layouts.empty()) interleaved.push_back(input.as_interleaved());
    }
    Alternatives all;
    for (const CompileSettings& layouts : {CompileSettings(), interleaved}) {
        for (CompileSettings both : {CompileSettings(), halves, bytes}) {
            both.insert(both.end(), layouts.begin(), layouts.end());
            if (!both.empty() && std::ranges::count(all, both) == 0) all.push_back(both);
        }
    }
    return all;
}

/// `--option VALUE`, in which an input's name can be any text.
std::string for_a_shell(const std::string& option) {
    const std::string value = option.substr(option.find(' ') + 1);
    if (boost::all(value, boost::is_alnum() || boost::is_any_of("_=:./-"))) return option;
    return fmt::format("{} '{}'", option.substr(0, option.find(' ')),
                       boost::replace_all_copy(value, "'", R"('\'')"));
}

/// What a worker sends back.
struct Simulated {
    TrialFigures figures;
    std::vector<Alternatives> groups;  ///< what is worth trying for such a blob
};

class Tuner {
public:
    Tuner(const TuningRequest& request, const std::function<void(const TuningTrial&)>& on_start)
        : given_(request.workload),
          on_start_(on_start),
          chip_(given_.chip_for_source()),
          target_{chip_.platform, chip_.tiles},
          tuning_{.path = given_.path, .chip = chip_.name, .goal = request.goal} {
        const int suggested = traits(static_cast<Platform>(chip_.platform)).throughput_requests;
        tuning_.requests = request.requests.value_or(request.goal == TuningGoal::throughput ? suggested : 1);
    }

    Tuning run() {
        on_start_({});
        const Simulated first = compile_and_simulate({});
        tuning_.trials.push_back({.figures = first.figures});
        for (const Alternatives& group : first.groups) {
            const std::size_t base = tuning_.best;
            for (const CompileSettings& more : group) {
                TuningTrial trial{.settings = tuning_.trials[base].settings, .base = base};
                trial.settings.insert(trial.settings.end(), more.begin(), more.end());
                attempt(std::move(trial));
            }
        }
        if (const std::string mode = helpful_power_mode(); !mode.empty()) {
            const std::size_t best = tuning_.best;
            attempt_in_mode(0, mode);
            if (best != 0) attempt_in_mode(best, mode);
        }
        tuning_.recommend();
        tuning_.openvino_lines = lines_for(tuning_.trials[tuning_.recommended]);
        return std::move(tuning_);
    }

private:
    [[nodiscard]] std::string helpful_power_mode() const {
        if (chip_.power.mode != power_modes.front() || mentions(given_.compile, "NPU_TURBO") ||
            mentions(given_.compile, "WORKLOAD_TYPE"))
            return {};
        if (tuning_.goal == TuningGoal::energy) return "efficient";
        return chip_.power.pace == "sustained" ? "" : "turbo";
    }

    [[nodiscard]] std::vector<std::string> lines_for(const TuningTrial& trial) const {
        const std::string& mode = trial.power_mode.empty() ? chip_.power.mode : trial.power_mode;
        CompileChoice choice = given_.compile.with(trial.settings);
        if (mode == "efficient") choice.properties.emplace_back("WORKLOAD_TYPE=EFFICIENT");
        return openvino_lines(given_.path, choice, target_);
    }

    void attempt_in_mode(std::size_t base, const std::string& mode) {
        TuningTrial trial{tuning_.trials[base].settings, mode, base};
        // It changes what the compiler writes, too.
        if (mode == "turbo") trial.settings.push_back({"property", "NPU_TURBO", "YES"});
        attempt(std::move(trial));
    }

    void attempt(TuningTrial trial) {
        on_start_(trial);
        try {
            trial.figures = compile_and_simulate(trial).figures;
        } catch (const HostFault&) {
            throw;
        } catch (const BadInput& refusal) {
            trial.error = refusal.what();
        }
        tuning_.trials.push_back(std::move(trial));
        const std::size_t last = tuning_.trials.size() - 1;
        if (tuning_.trials[last].error.empty() && tuning_.gain(last, tuning_.best) > 1) tuning_.best = last;
    }

    /// The compiler uses every core itself, so trials go one at a time.
    [[nodiscard]] Simulated compile_and_simulate(const TuningTrial& trial) const {
        WorkloadChoice choice = given_;
        choice.compile = given_.compile.with(trial.settings);
        if (!trial.power_mode.empty()) choice.config.overrides.push_back("power.mode=" + trial.power_mode);
        const Request request{open_workload(choice), {.requests = tuning_.requests}};
        return in_worker([&] {
            const Result result = simulate(request);
            if (!result.stall.empty())
                refuse("{}: the schedule stalls ({})", given_.path, result.stall.front());
            const Blob& blob = *request.workload.model.blobs().front();
            const Analysis& analysis = result.analysis();
            const RunResult& run = result.parts.front().npu.value().run;
            const ModelFacts facts = model_facts(blob, run, analysis);
            // Requests that are in flight together wait for different times.
            const Latencies latencies = run.spread.inferences > 0 ? run.spread.mean() : analysis.latencies;
            return Simulated{
                {blob.tiles, to_us(latencies.end_to_end), result.throughput_fps,
                 analysis.totals.energy.total_uj(),
                 tuning_.goal == TuningGoal::energy ? chip_.energy.range_factor : analysis.range.end_to_end},
                {tile_alternatives(given_.compile, blob.tiles, most_tiles_for(target_)),
                 management_alternatives(given_.compile, facts), input_alternatives(given_.compile, facts)}};
        });
    }

    const WorkloadChoice& given_;
    const std::function<void(const TuningTrial&)>& on_start_;
    NpuParameters chip_;
    CompileTarget target_;
    Tuning tuning_;
};

}  // namespace

TuningTrial::Trouble TuningTrial::trouble() const {
    Trouble most = Trouble::none;
    for (const CompileSetting& setting : settings) {
        if (setting.option.starts_with("input_"))
            most = std::max(most, setting.value == "u8" ? Trouble::other_results : Trouble::other_inputs);
    }
    return most;
}

std::string TuningTrial::label(std::size_t skipped) const {
    std::vector<std::string> options;
    for (const CompileSetting& setting : std::span(settings).subspan(skipped))
        options.push_back(for_a_shell(CompileChoice().with({setting}).options().at(0)));
    if (!power_mode.empty()) options.push_back("--set power.mode=" + power_mode);
    return options.empty() ? "as given" : fmt::format("{}", fmt::join(options, " "));
}

double Tuning::gain(std::size_t trial, std::size_t over) const {
    const TrialFigures &own = trials[trial].figures, &other = trials[over].figures;
    if (goal == TuningGoal::throughput) return own.throughput_fps / other.throughput_fps;
    return goal == TuningGoal::energy ? other.energy_uj / own.energy_uj
                                      : other.end_to_end_us / own.end_to_end_us;
}

double Tuning::error(std::size_t trial, std::size_t over) const {
    return std::max(trials[trial].figures.error_factor, trials[over].figures.error_factor);
}

void Tuning::recommend() {
    const auto clearly_beats = [&](std::size_t trial, std::size_t other) {
        return trials[trial].error.empty() && gain(trial, other) > error(trial, other);
    };
    recommended = 0;
    using enum TuningTrial::Trouble;
    for (const auto trouble : {none, other_inputs, other_results}) {
        const std::size_t rival = recommended;
        for (std::size_t trial = 1; trial < trials.size(); ++trial) {
            if (trials[trial].trouble() == trouble && clearly_beats(trial, rival) &&
                gain(trial, recommended) > 1)
                recommended = trial;
        }
    }
}

Tuning tune(const TuningRequest& request, const std::function<void(const TuningTrial&)>& on_start) {
    const std::string& path = request.workload.path;
    if (request.workload.names_folder() ||
        source_format_of(path, naming(path, [&] { return map_file(path); }).bytes) == SourceFormat::none)
        refuse("{}: tune needs a model that is still to be compiled: ONNX, OpenVINO IR or TFLite", path);
    return Tuner(request, on_start).run();
}

}  // namespace vpu
