#include "sim/cli/target_option.h"

#include <boost/algorithm/string/predicate.hpp>

#include "models/support/error.h"
#include "sim/cli/log.h"
#include "sim/cli/report_files.h"
#include "sim/cli/setting_options.h"
#include "sim/cli/tensor_options.h"
#include "sim/cli/token_options.h"
#include "sim/input/tensor_files.h"
#include "sim/io/output.h"
#include "sim/io/user_text.h"
#include "sim/report/trace/formats.h"
#include "sim/serve/client.h"
#include "sim/serve/uploaded_model.h"

namespace vpu {
namespace {

/// Where the results of a remote run go. The server chooses only the names within a folder.
class Destinations {
public:
    void add(const ResultKind& kind, const std::string& path) {
        const std::string option(kind.option);
        paths_[std::string(kind.name)] = {option, path};
        if (kind.is_folder) {
            outputs_.add_folder(option, path);
            folders_.push_back(path);
        } else {
            outputs_.add_implied(option, path);
        }
        if (option == "--vcd") outputs_.add_implied("the GTKWave layout of --vcd", layout_path_beside(path));
    }

    void check(const std::vector<std::string>& inputs) const { outputs_.check(inputs); }

    /// Writes nothing unless every path passes.
    void write(const JobAnswer& answer, const std::vector<std::string>& inputs) const {
        Outputs all = outputs_;
        for (const auto& [name, content] : answer.files) {
            if (const std::size_t slash = name.find('/'); slash != name.npos)
                all.add_implied(paths_.at(name.substr(0, slash)).option, path_of(name));
        }
        all.check(inputs);

        if (answer.exit_status != static_cast<int>(ExitStatus::bad_input) || !answer.files.empty())
            std::ranges::for_each(folders_, make_folder);
        for (const auto& [name, content] : answer.files) {
            if (name != layout_result) {
                write_output(path_of(name), content);
            } else if (const std::string vcd = path_of("trace.vcd"); !layout_path_beside(vcd).empty()) {
                write_output(layout_path_beside(vcd), moved_gtkwave_layout(content, vcd));
            }
        }
        if (!outputs_.takes_stdout()) write_output("-", terminal_safe_lines(answer.standard_output));
    }

private:
    struct Destination {
        std::string option, path;
    };

    [[nodiscard]] std::string path_of(const std::string& name) const {
        const std::size_t slash = name.find('/');
        const std::filesystem::path path = paths_.at(name.substr(0, slash)).path;
        return slash == name.npos ? path : path / name.substr(slash + 1);
    }

    std::map<std::string, Destination> paths_;  ///< by the result's name
    std::vector<std::string> folders_;
    Outputs outputs_;
};

const ResultKind* result_kind_of(const std::string& option, const std::string& path) {
    const bool is_json_trace = option == "--perfetto" && boost::iends_with(path, ".json");
    const auto* kind = is_json_trace ? std::ranges::find(result_kinds, "trace.json", &ResultKind::name)
                                     : std::ranges::find(result_kinds, option, &ResultKind::option);
    return kind == result_kinds.end() ? nullptr : kind;
}

/// Turns a parsed `run` into a job. An option that the protocol does not carry is refused, never dropped.
class RemoteRun {
public:
    RemoteRun(const CLI::App& command, const WorkloadChoice& choice)
        : model_(choice), files_read_{choice.path, choice.config.name_or_file} {
        for (const CLI::Option* option : command.get_options()) {
            if (option->count() > 0) take(*option);
        }
        if (model_.names_scenario())
            refuse("a scenario cannot be used with --target: it names other files, and a server opens none");
    }

    ExitStatus run_on(RemoteServer& server) {
        job_.add_model(model_.path, is_source_model(model_.path) ? compile_here() : blob_to_upload());
        job_.add_config(model_.chosen_config());
        for (const auto& [name, path] : inputs_) job_.request.inputs.push_back(job_.add_tensor(name, path));
        for (const auto& [name, path] : expected_)
            job_.request.expected.push_back(job_.add_tensor(name, path));
        destinations_.check(files_read_);

        const JobAnswer answer = server.run(job_);
        destinations_.write(answer, files_read_);
        log_message(terminal_safe_lines(answer.standard_error));
        return static_cast<ExitStatus>(answer.exit_status);
    }

private:
    /// A server compiles nothing.
    SharedBytes compile_here() {
        const NpuParameters chip = model_.chip_for_source();
        CompiledSource compiled = compile_source(model_.path, model_.compile, {chip.platform, chip.tiles});
        std::ranges::copy(compiled.weight_files, std::back_inserter(files_read_));
        return std::move(compiled.blob);
    }

    SharedBytes blob_to_upload() {
        job_.request.shapes.swap(model_.compile.shapes);
        refuse_compile_options(model_.path, model_.compile);
        if (!model_.platform.empty() && !model_.config.name_or_file.empty())
            std::ignore = model_.chip_for_source();  // the two must agree
        return self_contained_model(model_.path, model_.blob_index);
    }

    void take(const CLI::Option& option) {
        const std::string& bare = option.get_single_name();
        const std::string name = "--" + bare;
        const std::string& value = option.results().front();
        const bool is_in_model = option.get_positional() || name == "--config" || name == "--set" ||
                                 option.get_group() == model_group ||
                                 std::ranges::count(setting_options, name, &SettingOption::name) > 0;
        if (is_in_model || name == "--target" || name == "--token") return;
        if (name == "--token-file") {
            files_read_.push_back(value);
        } else if (name == "--input" || name == "--expect") {
            for (const std::string& text : option.results()) {
                auto& tensors = name == "--input" ? inputs_ : expected_;
                files_read_.push_back(tensors.emplace_back(split_tensor_argument(text)).path);
            }
        } else if (std::ranges::count(job_number_options, bare) > 0) {
            job_.request.numbers[bare] = name == "--blob" ? option.as<int>() : option.as<double>();
        } else if (std::ranges::count(job_flag_options, bare) > 0) {
            if (option.as<bool>()) job_.request.flags.insert(bare);
        } else if (const ResultKind* kind = result_kind_of(name, value)) {
            job_.request.results.emplace(kind->name);
            destinations_.add(*kind, value);
        } else if (name.starts_with("--operator")) {
            refuse(
                "--operators cannot be used with --target: a server runs only those that it was started "
                "with");
        } else {
            refuse("{} cannot be used with --target", name);
        }
    }

    RemoteJob job_;
    WorkloadChoice model_;
    std::vector<TensorArgument> inputs_, expected_;
    std::vector<std::string> files_read_;
    Destinations destinations_;
};

}  // namespace

Action with_target(CLI::App& command, const WorkloadChoice& choice, Action local,
                   std::function<ExitStatus(RemoteServer&)> on_board) {
    auto* target =
        command.add_option("--target", "Run on the vpu-sim serve at this address, a simulator or a board");
    target->type_name("http://HOST:PORT")->group("Remote");
    const auto token = std::make_shared<TokenOptions>(command, "Remote");
    for (const char* option : {"--token", "--token-file"}) command.get_option(option)->needs(target);
    return [&command, &choice, target, token, run_here = std::move(local), measure = std::move(on_board)] {
        if (target->count() == 0) return run_here();
        RemoteRun run(command, choice);
        RemoteServer server(target->results().front(), token->read());
        return server.board() ? measure(server) : run.run_on(server);
    };
}

}  // namespace vpu
