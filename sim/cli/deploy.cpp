#include <boost/algorithm/string/predicate.hpp>

#include "sim/cli/outputs.h"
#include "sim/deploy/deployment_output.h"
#include "sim/io/output.h"
#include "sim/report/trace/perfetto.h"
#include "sim/report/trace/trace_json.h"

namespace vpu {
namespace {

class Deploy {
public:
    explicit Deploy(CLI::App& command)
        : json_(outputs_.add(command, "--json", "the report as JSON")),
          html_(outputs_.add(command, "--html", "the report as a web page")),
          perfetto_(
              outputs_.add(command, "--perfetto", "a Perfetto trace, as JSON if the name ends in .json")) {
        command.add_option("SCENARIO", choice_.path, "A YAML file of devices, models and their arrivals")
            ->required();
        add_config_options(command, choice_.config);
    }

    ExitStatus operator()() const {
        Scenario scenario = read_scenario(choice_);
        outputs_.check(files_of(scenario));
        const Deployment deployment = deploy(std::move(scenario));

        if (!json_.empty()) write_output(json_, to_json(deployment));
        if (!html_.empty()) write_output(html_, to_html(deployment));
        if (!perfetto_.empty()) {
            const Trace trace = trace_of(deployment);
            write_output(perfetto_,
                         boost::iends_with(perfetto_, ".json") ? to_trace_json(trace) : to_perfetto(trace));
        }
        if (deployment.stall.empty()) {
            if (!outputs_.takes_stdout()) write_output("-", to_table(deployment));
            return ExitStatus::fine;
        }
        tell(choice_.path + ": a schedule stalls", deployment.stall);
        return ExitStatus::finding;
    }

private:
    ScenarioChoice choice_;
    Outputs outputs_;
    const std::string& json_;
    const std::string& html_;
    const std::string& perfetto_;
};

}  // namespace

Action deploy_command(CLI::App& command) { return make_action<Deploy>(command); }

}  // namespace vpu
