#include "sim/cli/command.h"

#include "sim/cli/log.h"
#include "sim/io/user_text.h"

namespace vpu {

void tell(std::string_view message, const std::vector<std::string>& details) {
    log_message("vpu-sim: " + terminal_safe_lines(message) + '\n');
    for (const std::string& line : details) log_message("  " + terminal_safe(line) + '\n');
}

void add_workload_options(CLI::App& command, WorkloadChoice& choice) {
    command
        .add_option("BLOB", choice.path, "A blob in any of its containers, a package, or a scenario (.yaml)")
        ->required();
    add_blob_index_option(command, choice.blob_index);
    add_config_options(command, choice.config);
}

void add_blob_index_option(CLI::App& command, std::optional<int>& index) {
    command.add_option("--blob", index, "Which blob of a file that holds several, from 0")->type_name("N");
}

void add_shape_option(CLI::App& command, std::vector<std::string>& shapes) {
    command.add_option("--shape", shapes, "Fix an input's dynamic sizes, as in image=1x3x224x224")
        ->type_name("[NAME=]SIZES")
        ->allow_extra_args(false);
}

void add_config_options(CLI::App& command, ConfigChoice& choice) {
    command.add_option("--config", choice.name_or_file, "The chip: a built-in name or a YAML file")
        ->type_name("NAME_OR_FILE");
    command.add_option("--set", choice.overrides, "Change one parameter, as in dpu.clock_mhz=1400")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
}

std::vector<std::string> files_read(const Workload& workload, const WorkloadChoice& choice) {
    std::vector<std::string> files = workload.files();
    files.push_back(choice.config.name_or_file);
    return files;
}

}  // namespace vpu
