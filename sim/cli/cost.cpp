#include "sim/study/cost.h"

#include "sim/cli/command.h"
#include "sim/io/output.h"

namespace vpu {

Action cost_command(CLI::App& command) {
    struct Options {
        std::string path;
        ConfigChoice config;
    };
    auto options = std::make_shared<Options>();
    command.add_option("CSV", options->path, "Rows of DPU variants or DMA transfers; - is standard input")
        ->required();
    add_config_options(command, options->config);

    return [options] {
        write_output("-", cost_table(options->path, options->config));
        return ExitStatus::fine;
    };
}

}  // namespace vpu
