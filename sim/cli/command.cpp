#include "sim/cli/command.h"

#include <iostream>

#include "sim/io/user_text.h"

namespace vpu {

void tell(std::string_view message, const std::vector<std::string>& details) {
    std::cerr << "vpu-sim: " << terminal_safe_lines(message) << '\n';
    for (const std::string& line : details) std::cerr << "  " << terminal_safe(line) << '\n';
}

void add_blob_options(CLI::App& command, BlobChoice& choice) {
    command
        .add_option("BLOB", choice.path,
                    "A model compiled for the NPU, in any of its containers, or a package")
        ->required();
    command.add_option("--blob", choice.index, "Which blob of a file that holds several, from 0")
        ->type_name("N");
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

}  // namespace vpu
