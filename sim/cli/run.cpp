#include <fmt/core.h>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <set>

#include "models/support/limits.h"
#include "sim/cli/number_option.h"
#include "sim/cli/report_files.h"
#include "sim/cli/setting_options.h"
#include "sim/cli/target_option.h"
#include "sim/cli/tensor_options.h"
#include "sim/compiler/driver/options.h"
#include "sim/io/naming.h"
#include "sim/io/output.h"
#include "sim/io/text.h"
#include "sim/report/side_by_side.h"
#include "sim/serve/board.h"
#include "sim/serve/uploaded_model.h"
#include "sim/session/values/matching.h"
#include "sim/study/gate/source.h"

namespace vpu {
namespace {

void add_run_options(CLI::App& command, RunOptions& options) {
    command.add_option("--requests", options.requests, "Inferences in flight")
        ->transform(integer_between(1, limits::requests));
    command.add_option("--iterations", options.iterations, "Inferences in all (default: a steady state)")
        ->transform(integer_between(1, 100'000'000));
    auto* jitter = command.add_option("--jitter", options.jitter_seed, "Vary task times at random");
    jitter->type_name("SEED")->transform(integer_between(0, INT64_MAX));
    command.add_option("--jitter-spread", options.jitter_spread, "By a factor of up to 1 + this")
        ->transform(number_between(0, 1000))
        ->capture_default_str()
        ->needs(jitter);
}

class Run {
public:
    explicit Run(CLI::App& command)
        : command_(command), files_(command, outputs_), tensors_(command, request_.options) {
        add_workload_options(command, choice_);
        add_length_options(command, choice_.generation);
        for (const SettingOption& setting : setting_options)
            add_setting_option(command, setting, choice_.config);
        add_run_options(command, request_.options);
        CLI::Option* platform = command.get_option("--platform");
        platform->description(platform->get_description() + "; several, with commas, go side by side");
        command.add_flag("--explain", request_.explains,
                         "Simulate again without each cost, for its true saving");
        // A server's jobs have this: reports show the client's name for the file, which must stand alone.
        command.add_option("--uploaded-as", uploaded_as_)->group("");
    }

    [[nodiscard]] const WorkloadChoice& choice() const { return choice_; }

    ExitStatus operator()() {
        if (!uploaded_as_.empty()) require_self_contained(choice_.path);
        if (choice_.platform.find(',') != std::string::npos) return run_side_by_side();
        const Result result = open_and_simulate();
        if (!uploaded_as_.empty()) request_.workload.model.path = uploaded_as_;
        tensors_.write(result);
        return files_.write({request_, result});
    }

    ExitStatus on_board(RemoteServer& server) {
        for (const char* option : {"--html", "--perfetto", "--vcd", "--dump-layers", "--explain", "--jitter",
                                   "--harness", "--pace", "--prompt", "--tokens"}) {
            if (command_.count(option) > 0)
                refuse("{} is for a simulator, and the target is a board", option);
        }
        open([&](const WorkloadChoice& choice) { return open_for_board(choice, server.board().value()); });
        const BoardResult result = run_on_board(server, request_);
        tensors_.write_outputs(result.outputs);
        return files_.write(BoardReport{request_.workload.model, result});
    }

private:
    Result open_and_simulate() {
        open(open_workload);
        return simulate(request_);
    }

    void open(const std::function<Workload(const WorkloadChoice&)>& opener) {
        // A blob's shapes are those of this run.
        if (!choice_.compile.shapes.empty() && !choice_.is_to_be_compiled())
            shapes_.swap(choice_.compile.shapes);
        if (choice_.names_folder() && command_.count("--weights") > 0)
            refuse("--weights is a file here; to build a language model from its config.json, use 'llm'");
        request_.workload = opener(choice_);
        fit_options_to(request_.workload);
        std::vector<std::string> inputs = tensors_.with_files(files_read(request_.workload, choice_));
        inputs.push_back(command_.get_option("--token-file")->as<std::string>());
        tensors_.add_outputs(request_.workload.model, outputs_);
        files_.check(inputs);
        request_.tensors = tensors_.request(inputs);
    }

    std::vector<std::string> checked_platforms() {
        for (const char* option : {"--config", "--csv", "--html", "--perfetto", "--vcd", "--all",
                                   "--output-dir", "--dump-layers"}) {
            if (command_.count(option) > 0)
                refuse("{} is for one platform, and --platform names several", option);
        }
        std::vector<std::string> platforms;
        boost::split(platforms, choice_.platform, boost::is_any_of(", "), boost::token_compress_on);
        std::erase(platforms, "");
        if (platforms.empty()) refuse("--platform names no platform");
        for (const std::string& platform : platforms)
            std::ignore = WorkloadChoice{.config = choice_.config, .platform = platform}.chip_for_source();
        naming(choice_.path, [&] {
            if (source_format_of(choice_.path, map_file(choice_.path).bytes) == SourceFormat::none)
                refuse(
                    "several platforms need a model that is still to be compiled: ONNX, OpenVINO IR or "
                    "TFLite");
        });
        return platforms;
    }

    ExitStatus run_side_by_side() {
        const std::vector<std::string> platforms = checked_platforms();
        files_.check(tensors_.with_files(inputs_of(choice_)));
        auto outcomes = in_workers(platforms.size(), [&](std::size_t index) {
            choice_.platform = platforms[index];
            const Result result = open_and_simulate();
            PlatformRun run = platform_run(choice_.platform, {request_, result});
            run.has_finding =
                report_findings({request_, result}, "on " + run.platform + ", ") != ExitStatus::fine;
            return run;
        });

        ExitStatus status = ExitStatus::fine;
        std::vector<PlatformRun> runs;
        std::set<std::string> told;
        for (auto& [run, failure] : outcomes) {
            if (failure) run = {.platform = platforms[runs.size()], .error = failure->message};
            if (failure && told.insert(run.error).second) tell(run.error);
            status = std::max(status, failure           ? ExitStatus::bad_input
                                      : run.has_finding ? ExitStatus::finding
                                                        : status);
            runs.push_back(std::move(run));
        }
        if (std::ranges::count(runs, "", &PlatformRun::error) == 0) return status;
        if (!files_.json_path().empty())
            write_output(files_.json_path(), side_by_side_json(choice_.path, runs));
        if (!outputs_.takes_stdout()) write_output("-", side_by_side_text(choice_.path, runs));
        return status;
    }

    void fit_options_to(const Workload& workload) const {
        if (workload.scenario) {
            for (const char* option : {"--requests", "--iterations", "--explain", "--shape", "--input",
                                       "--expect", "--weights", "--output-dir", "--dump-layers"}) {
                if (command_.count(option) > 0) refuse_for_scenario(option);
            }
        } else if (workload.model.plan) {
            for (const char* option :
                 {"--shape", "--input", "--expect", "--weights", "--output-dir", "--dump-layers"}) {
                if (command_.count(option) > 0)
                    refuse("{} does not apply to a model of NPUW, whose values 'exec' computes", option);
            }
        } else if (workload.model.is_package) {
            for (const char* option : {"--shape", "--weights"}) {
                if (command_.count(option) > 0)
                    refuse(
                        "{} does not apply to a package, which holds its weights and was compiled for fixed "
                        "shapes",
                        option);
            }
        } else {
            Blob& blob = *workload.model.blobs().front();
            const auto shapes = compiler::parse_shapes(shapes_);
            naming(blob.path, [&] { set_shapes(blob, shapes); });
        }
    }

    const CLI::App& command_;
    WorkloadChoice choice_;
    Request request_;
    std::vector<std::string> shapes_;
    std::string uploaded_as_;
    Outputs outputs_;
    ReportFiles files_;
    TensorOptions tensors_;
};

}  // namespace

Action run_command(CLI::App& command) {
    const auto run = std::make_shared<Run>(command);
    return with_target(
        command, run->choice(), [run] { return (*run)(); }, std::bind_front(&Run::on_board, run));
}

}  // namespace vpu
