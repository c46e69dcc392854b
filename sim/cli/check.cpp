#include "sim/analysis/hazards/check.h"

#include "sim/cli/outputs.h"
#include "sim/input/parameters.h"
#include "sim/io/output.h"
#include "sim/package/package_check.h"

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
        if (!blob_.index && is_package(blob_.path)) {
            const auto [is_safe, json, text] = check_package(read_package(blob_.path), config_);
            return report(is_safe, json, text);
        }
        const Blob blob = load_blob(blob_.path, blob_.index);
        const SafetyReport result =
            check_schedule(blob, load_parameters(blob.platform, config_for_file(blob_.path, config_)));
        return report(result.hazards.total() == 0, safety_json(blob, result), safety_text(blob, result));
    }

private:
    [[nodiscard]] ExitStatus report(bool is_safe, const std::string& json, const std::string& text) const {
        if (!json_.empty()) write_output(json_, json);
        if (!outputs_.takes_stdout()) write_output("-", text);
        return is_safe ? ExitStatus::fine : ExitStatus::finding;
    }

    BlobChoice blob_;
    ConfigChoice config_;
    Outputs outputs_;
    const std::string& json_;
};

}  // namespace

Action check_command(CLI::App& command) { return make_action<CheckCommand>(command); }

}  // namespace vpu
