#include "models/support/limits.h"
#include "sim/cli/number_option.h"
#include "sim/cli/outputs.h"
#include "sim/cli/setting_options.h"
#include "sim/io/output.h"
#include "sim/report/tuning_output.h"
#include "sim/study/gate/source.h"

namespace vpu {
namespace {

class TuneCommand {
public:
    explicit TuneCommand(CLI::App& command) : json_(outputs_.add(command, "--json", "the trials as JSON")) {
        WorkloadChoice& choice = request_.workload;
        command.add_option("MODEL", choice.path, "ONNX, OpenVINO IR or TFLite")->required();
        command.add_option("--goal", goal_, "What to make best")
            ->transform(
                CLI::IsMember(std::vector<std::string>(goal_names.begin(), goal_names.end()), fold_name))
            ->capture_default_str();
        command
            .add_option("--requests", request_.requests,
                        "Inferences in flight (default: 1, and for throughput what OpenVINO suggests)")
            ->transform(integer_between(1, limits::requests));
        add_config_options(command, choice.config);
        for (const SettingOption& setting : setting_options)
            add_setting_option(command, setting, choice.config);
        add_model_options(command, choice);
        command.footer("An option of the compiler that you give is kept in every trial.");
    }

    ExitStatus operator()() {
        outputs_.check(inputs_of(request_.workload));
        request_.goal = static_cast<TuningGoal>(std::ranges::find(goal_names, goal_) - goal_names.begin());
        int number = 0;
        const Tuning tuning = tune(request_, [&](const TuningTrial& trial) {
            tell(fmt::format("trial {}: {}", ++number, trial.label()));
        });
        if (!json_.empty()) write_output(json_, tuning_json(tuning));
        if (!outputs_.takes_stdout()) write_output("-", tuning_text(tuning));
        return ExitStatus::fine;
    }

private:
    TuningRequest request_;
    std::string goal_{goal_names.front()};
    Outputs outputs_;
    const std::string& json_;
};

}  // namespace

Action tune_command(CLI::App& command) { return make_action<TuneCommand>(command); }

}  // namespace vpu
