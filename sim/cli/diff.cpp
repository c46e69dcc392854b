
#include "sim/cli/command.h"
#include "sim/cli/number_option.h"
#include "sim/cli/outputs.h"
#include "sim/io/output.h"
#include "sim/report/studies.h"

namespace vpu {
namespace {

class Diff {
public:
    explicit Diff(CLI::App& command) : json_(outputs_.add(command, "--json", "the changes as JSON")) {
        add_config_options(command, shared_.config);
        add_model_options(command, shared_);
        add_generation_options(command, shared_.generation);
        command.add_option("--requests", requests_, "Inferences in flight")
            ->transform(integer_between(1, 256));
        add_side(command, "A", "-a", a_);
        add_side(command, "B", "-b", b_);
        command.add_option("--by", layer_metric_, "What to compare layers by")
            ->check(CLI::IsMember({"busy_us", "dpu_us", "shave_us", "dma_us", "latency_us", "energy_uj"}))
            ->capture_default_str();
        command.add_flag("--all", all_, "Show every layer, not only the largest changes");
    }

    ExitStatus operator()() const {
        std::vector<std::string> inputs = inputs_of(a_);
        std::ranges::copy(inputs_of(b_), std::back_inserter(inputs));
        inputs.push_back(shared_.config.name_or_file);
        outputs_.check(inputs);
        if ((is_chosen(shared_) || requests_) && holds_json(a_.path) && holds_json(b_.path))
            refuse(
                "--platform, --config, --set, --requests and the like apply to a blob, and neither side is "
                "one");
        if (!a_.is_to_be_compiled() && !b_.is_to_be_compiled())
            refuse_compile_options(a_.path, shared_.compile);
        const DiffSide a{a_.path, measure(with_generation(a_), b_)};
        const DiffSide b{b_.path, measure(with_generation(b_), a_)};
        if (report_stall(a) || report_stall(b)) return ExitStatus::finding;

        const Comparison comparison = compare(a.measurement, b.measurement, layer_metric_);
        if (!json_.empty()) write_output(json_, diff_json(a, b, comparison));
        if (!outputs_.takes_stdout()) write_output("-", diff_text(a, b, comparison, all_));
        return ExitStatus::fine;
    }

private:
    static void add_side(CLI::App& command, const std::string& letter, const std::string& suffix,
                         WorkloadChoice& side) {
        command
            .add_option(
                letter, side.path,
                "A blob, a model, a package, a scenario, a report of 'run --json', or one of Intel's Trace "
                "Event files")
            ->required();
        command.add_option("--config" + suffix, side.config.name_or_file, "The chip of " + letter + " alone")
            ->type_name("NAME_OR_FILE");
        command
            .add_option("--set" + suffix, side.config.overrides,
                        "Change one parameter of " + letter + " alone")
            ->type_name("KEY=VALUE")
            ->allow_extra_args(false);
        command.add_option("--platform" + suffix, side.platform, "The platform of " + letter + " alone")
            ->type_name("P")
            ->group(model_group);
        command
            .add_option("--property" + suffix, side.compile.properties,
                        "An OpenVINO property of " + letter + " alone")
            ->type_name("KEY=VALUE")
            ->group(model_group)
            ->allow_extra_args(false);
        add_word_option(command, *std::ranges::find(word_options(), "weights", &WordOption::name), suffix,
                        side.generation)
            ->description("The weights of " + letter + " alone");
        command
            .add_option("--blob" + suffix, side.blob_index,
                        "Which blob of " + letter + ", if it holds several")
            ->type_name("N");
    }

    static bool is_chosen(const WorkloadChoice& choice) {
        return !choice.config.name_or_file.empty() || !choice.config.overrides.empty() ||
               !choice.platform.empty() || !choice.generation.options().empty();
    }

    static bool report_stall(const DiffSide& side) {
        if (side.measurement.stall.empty()) return false;
        tell(side.path + ": the schedule stalls, so there is nothing to compare", side.measurement.stall);
        return true;
    }

    [[nodiscard]] WorkloadChoice with_generation(WorkloadChoice side) const {
        if (holds_json(side.path)) return side;
        const std::string own_weights = std::exchange(side.generation, shared_.generation).weights;
        if (!own_weights.empty()) side.generation.weights = own_weights;
        return side;
    }

    [[nodiscard]] Measurement measure(WorkloadChoice side, const WorkloadChoice& other) const {
        if (holds_json(side.path)) {
            if (is_chosen(side) || side.blob_index)
                refuse("{} is not a blob, so it takes no --platform, --config, --set or --blob of its own",
                       side.path);
            refuse_compile_options(side.path, side.compile);
            return read_measurement(side.path);
        }
        ConfigChoice& config = side.config;
        if (config.name_or_file.empty() && side.platform.empty()) {
            config.name_or_file = shared_.config.name_or_file;
            side.platform = shared_.platform;
        }
        if (side.is_to_be_compiled()) {
            const CompileChoice own = std::exchange(side.compile, shared_.compile);
            std::ranges::copy(own.properties, std::back_inserter(side.compile.properties));
            const bool other_is_compiled =
                !other.is_to_be_compiled() && !holds_json(other.path) && !other.names_scenario();
            if (other_is_compiled && side.chosen_config().name_or_file.empty())
                side.platform = std::to_string(open_workload(other).chip.platform);
        }
        config.overrides.insert(config.overrides.begin(), shared_.config.overrides.begin(),
                                shared_.config.overrides.end());
        return measure_runs({{side, requests_.value_or(1)}}).front().get();
    }

    WorkloadChoice a_, b_, shared_;
    std::optional<int> requests_;
    std::string layer_metric_{default_layer_metric};
    bool all_ = false;
    Outputs outputs_;
    const std::string& json_;
};

}  // namespace

Action diff_command(CLI::App& command) { return make_action<Diff>(command); }

}  // namespace vpu
