#include "sim/check/check.h"

#include "sim/cli/outputs.h"
#include "sim/io/output.h"
#include "sim/session/parameters.h"

namespace vpu {
namespace {

class CheckCommand {
public:
    explicit CheckCommand(CLI::App& command)
        : json_(outputs_.add(command, "--json", "the findings as JSON")) {
        add_blob_options(command, blob_);
        add_config_options(command, config_);
    }

    ExitStatus operator()() const {
        outputs_.check({blob_.path, config_.name_or_file});
        const Blob blob = load_blob(blob_.path, blob_.index);
        const SafetyReport result = check_schedule(blob, load_parameters(blob.platform, config_));
        if (!json_.empty()) write_output(json_, safety_json(blob, result));
        if (!outputs_.takes_stdout()) write_output("-", safety_text(blob, result));
        return result.hazards.total() == 0 ? ExitStatus::fine : ExitStatus::finding;
    }

private:
    BlobChoice blob_;
    ConfigChoice config_;
    Outputs outputs_;
    const std::string& json_;
};

}  // namespace

Action check_command(CLI::App& command) { return make_action<CheckCommand>(command); }

}  // namespace vpu
