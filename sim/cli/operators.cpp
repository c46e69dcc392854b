#include <nlohmann/json.hpp>

#include "models/support/error.h"
#include "sim/cli/outputs.h"
#include "sim/input/operators/call_json.h"
#include "sim/input/operators/loading.h"
#include "sim/input/operators/plugin.h"
#include "sim/io/output.h"
#include "sim/io/text_file.h"
#include "sim/report/text_layout.h"

namespace vpu {
namespace {

class OperatorsCommand {
public:
    explicit OperatorsCommand(CLI::App& command)
        : json_(outputs_.add(command, "--json", "the list as JSON")) {
        command.add_option("FILE", files_, "A .py file or a plug-in");
        command.add_flag("--header", header_, "Print vpu_sim_operator.h, which is all that a plug-in needs")
            ->excludes("FILE", "--json");
        // The Python package asks a plug-in for a node's outputs this way.
        command.add_option("--infer", question_)->group("");
    }

    ExitStatus operator()() const {
        if (header_) {
            write_output("-", custom::plugin_interface());
            return ExitStatus::fine;
        }
        if (files_.empty()) refuse("FILE is required (see --help)");
        outputs_.check(files_);
        for (const std::string& file : files_) custom::load_operators(file);
        if (!json_.empty()) write_output(json_, json_text());
        if (!outputs_.takes_stdout()) write_output("-", table());
        return ExitStatus::fine;
    }

private:
    [[nodiscard]] static std::string table() {
        std::vector<std::vector<std::string>> rows;
        for (const auto& [key, known] : custom::operators())
            rows.push_back({key, std::string(name(known.cut)), known.file});
        return lay_out({{"Operator"}, {"Cut"}, {"File"}}, rows);
    }

    [[nodiscard]] std::string json_text() const {
        nlohmann::json result{{"schema", 1}};
        for (const auto& [key, known] : custom::operators()) {
            result["operators"].push_back({{"name", key},
                                           {"cut", name(known.cut)},
                                           {"whole_inputs", known.whole_inputs},
                                           {"file", known.file}});
        }
        if (!question_.empty()) result["outputs"] = inferred_outputs();
        return result.dump(1, ' ', true, nlohmann::json::error_handler_t::replace) + '\n';
    }

    [[nodiscard]] nlohmann::json inferred_outputs() const {
        try {
            const auto question = nlohmann::json::parse(read_text_file(question_));
            custom::Call call = custom::call_from_json(question.at("call"));
            if (call.outputs.empty()) refuse("it has no output");
            custom::require_operator(question.at("operator").get<std::string>()).infer_outputs(call);
            return custom::tensors_to_json(call.outputs);
        } catch (const std::exception& error) {
            refuse("{}", error.what());
        }
    }

    std::vector<std::string> files_;
    std::string question_;
    bool header_ = false;
    Outputs outputs_;
    const std::string& json_;
};

}  // namespace

Action operators_command(CLI::App& command) { return make_action<OperatorsCommand>(command); }

}  // namespace vpu
