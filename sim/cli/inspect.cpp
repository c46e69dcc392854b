#include "sim/report/inspection/inspect.h"

#include "sim/cli/outputs.h"
#include "sim/io/output.h"
#include "sim/package/package_output.h"

namespace vpu {
namespace {

class Inspect {
public:
    explicit Inspect(CLI::App& command) : json_(outputs_.add(command, "--json", "everything as JSON")) {
        add_blob_options(command, blob_);
        command.add_flag("--all", all_, "Show every section and task");
    }

    ExitStatus operator()() const {
        outputs_.check({blob_.path});
        if (!blob_.index && is_package(blob_.path)) {
            const Package package = read_package(blob_.path);
            if (!json_.empty()) write_output(json_, package_json(package_contents(package)));
            if (!outputs_.takes_stdout()) write_output("-", contents_table(package, all_));
            return ExitStatus::fine;
        }
        const Blob blob = load_blob(blob_.path, blob_.index);
        const Schedule schedule = read_schedule(blob);
        if (!json_.empty()) write_output(json_, inspection_json(blob, schedule));
        if (!outputs_.takes_stdout()) write_output("-", inspection_text(blob, schedule, all_));
        return ExitStatus::fine;
    }

private:
    BlobChoice blob_;
    bool all_ = false;
    Outputs outputs_;
    const std::string& json_;
};

}  // namespace

Action inspect_command(CLI::App& command) { return make_action<Inspect>(command); }

}  // namespace vpu
