#include <filesystem>

#include "sim/cli/command.h"
#include "sim/cli/number_option.h"
#include "sim/cli/outputs.h"
#include "sim/cli/tensor_options.h"
#include "sim/cli/token_options.h"
#include "sim/input/npy.h"
#include "sim/input/tensor_files.h"
#include "sim/io/output.h"
#include "sim/report/studies.h"
#include "sim/serve/board.h"

namespace vpu {
namespace {

struct Side : WorkloadChoice {
    std::string target;         ///< the board that runs it, if any
    std::string output_folder;  ///< of a saved report
    std::optional<RemoteServer> server;
    std::optional<Measurement> saved;

    [[nodiscard]] std::optional<Board> board() const {
        return server ? server->board() : saved ? saved->board : std::nullopt;
    }
    [[nodiscard]] bool is_simulated() const { return target.empty() && !holds_json(path); }
};

class Diff {
public:
    explicit Diff(CLI::App& command)
        : json_(outputs_.add(command, "--json", "the changes as JSON")),
          token_(command, "Remote"),
          token_file_(*command.get_option("--token-file")) {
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
        command.add_option("--input", inputs_, "An input, as a .npy file; the outputs are then compared")
            ->type_name("[NAME=]FILE")
            ->group("Tensors")
            ->allow_extra_args(false);
        command.add_option("--tolerance", tolerance_, "The relative L2 error up to which outputs are close")
            ->transform(number_between(0, 1000))
            ->capture_default_str()
            ->group("Tensors");
        command.add_flag("--all", all_, "Show every layer, not only the largest changes");
    }

    ExitStatus operator()() {
        std::vector<std::string> inputs = inputs_of(a_);
        std::ranges::copy(inputs_of(b_), std::back_inserter(inputs));
        inputs.push_back(shared_.config.name_or_file);
        inputs.push_back(token_file_.as<std::string>());
        for (const std::string& input : inputs_) inputs.push_back(split_tensor_argument(input).path);
        outputs_.check(inputs);
        if ((is_chosen(shared_) || requests_ || !inputs_.empty()) && holds_json(a_.path) &&
            holds_json(b_.path))
            refuse(
                "--platform, --config, --set, --requests and the like apply to a blob, and neither side is "
                "one");
        if (!shared_.config.overrides.empty() && !a_.is_simulated() && !b_.is_simulated())
            refuse("--set is for a simulator, and neither side is simulated");
        if (!a_.is_to_be_compiled() && !b_.is_to_be_compiled())
            refuse_compile_options(a_.path, shared_.compile);
        open(a_);
        open(b_);
        const DiffSide a{a_.path, measure(a_, b_)};
        const DiffSide b{b_.path, measure(b_, a_)};
        if (report_stall(a) || report_stall(b)) return ExitStatus::finding;

        const Comparison comparison = compare(a.measurement, b.measurement, layer_metric_, tolerance_);
        if (!json_.empty()) write_output(json_, diff_json(a, b, comparison));
        if (!outputs_.takes_stdout()) write_output("-", diff_text(a, b, comparison, all_));
        return ExitStatus::fine;
    }

private:
    static void add_side(CLI::App& command, const std::string& letter, const std::string& suffix,
                         Side& side) {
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
        command
            .add_option("--outputs" + suffix, side.output_folder,
                        "If " + letter + " is a report, its run's --output-dir")
            ->type_name("DIR")
            ->group("Tensors");
        command
            .add_option("--target" + suffix, side.target,
                        "Measure " + letter + " on the board at this address")
            ->type_name("http://HOST:PORT")
            ->group("Remote")
            ->check([](const std::string& text) { return text.empty() ? "the value is empty" : ""; });
    }

    void open(Side& side) const {
        const bool is_lost_report = !side.output_folder.empty() && !std::filesystem::exists(side.path);
        if (holds_json(side.path) || is_lost_report) side.saved = read_saved(side);
        if (side.target.empty()) return;
        if (side.saved) refuse("{} is not a blob, so no board can run it", side.path);
        if (const RemoteServer& server = side.server.emplace(side.target, token_.read()); !server.board())
            refuse("{} is a simulator, and diff takes only a board", server.name());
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

    [[nodiscard]] Measurement read_saved(const Side& side) const {
        if (is_chosen(side) || side.blob_index)
            refuse("{} is not a blob, so it takes no --platform, --config, --set or --blob of its own",
                   side.path);
        refuse_compile_options(side.path, side.compile);
        Measurement saved = read_measurement(side.path);
        if (side.output_folder.empty()) return saved;
        if (saved.output_names.empty()) refuse("{} is not the report of a run with --input", side.path);
        const std::vector<std::string> files = output_paths(saved.output_names, side.output_folder);
        outputs_.check(files);
        for (std::size_t index = 0; index < files.size(); ++index)
            saved.outputs.emplace_back(read_npy(files[index])).name = saved.output_names[index];
        return saved;
    }

    /// With the options that both sides share. A board takes only those that say what to compile.
    [[nodiscard]] WorkloadChoice whole_choice(const Side& own, const Side& other) const {
        WorkloadChoice side = static_cast<const WorkloadChoice&>(own);
        side.generation = shared_.generation;
        if (!own.generation.weights.empty()) side.generation.weights = own.generation.weights;
        ConfigChoice& config = side.config;
        const bool takes_shared_chip = !own.server || side.is_to_be_compiled() || !other.is_simulated();
        if (config.name_or_file.empty() && side.platform.empty() && takes_shared_chip) {
            config.name_or_file = shared_.config.name_or_file;
            side.platform = shared_.platform;
        }
        if (side.is_to_be_compiled()) {
            side.compile = shared_.compile;
            std::ranges::copy(own.compile.properties, std::back_inserter(side.compile.properties));
        }
        if (own.server) return side;
        ConfigChoice chip{config.name_or_file};
        if (side.is_to_be_compiled() && side.chosen_config().name_or_file.empty()) {
            if (const std::optional<Board> board = other.board()) {
                chip = config_of(*board);
            } else if (!other.is_to_be_compiled() && !holds_json(other.path) && !other.names_scenario()) {
                side.platform = std::to_string(open_workload(other).chip.platform);
            }
        }
        std::ranges::copy(shared_.config.overrides, std::back_inserter(chip.overrides));
        std::ranges::copy(config.overrides, std::back_inserter(chip.overrides));
        config = std::move(chip);
        return side;
    }

    [[nodiscard]] Measurement measure(Side& side, const Side& other) const {
        if (side.saved) return *side.saved;
        if (!side.output_folder.empty())
            refuse("{} is not a report, so its outputs come from --input and not from a folder", side.path);
        PlannedRun run{whole_choice(side, other), requests_.value_or(1)};
        if (!inputs_.empty()) run.tensors = {.inputs = read_tensors(inputs_), .keeps_boards_values = true};
        if (!side.server) return measure_runs({run}).front().get();
        const Request request{
            open_for_board(run.workload, side.server->board().value()), {run.requests}, run.tensors};
        return measurement_of(run_on_board(*side.server, request));
    }

    Side a_, b_;
    WorkloadChoice shared_;
    std::vector<std::string> inputs_;
    double tolerance_ = default_tolerance;
    std::optional<int> requests_;
    std::string layer_metric_{default_layer_metric};
    bool all_ = false;
    Outputs outputs_;
    const std::string& json_;
    TokenOptions token_;
    const CLI::Option& token_file_;
};

}  // namespace

Action diff_command(CLI::App& command) { return make_action<Diff>(command); }

}  // namespace vpu
