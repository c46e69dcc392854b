#include "sim/study/cost.h"

#include "sim/cli/command.h"
#include "sim/io/output.h"

namespace vpu {

Action cost_command(CLI::App& command) {
    struct Options {
        std::string path, blob_folder;
        ConfigChoice config;
    };
    auto options = std::make_shared<Options>();
    command
        .add_option("CSV", options->path,
                    "Rows of networks, DPU variants or DMA transfers; - is standard input")
        ->required();
    command
        .add_option("--blobs", options->blob_folder,
                    "Where the paths of networks start (default: the file's folder)")
        ->type_name("DIR");
    add_config_options(command, options->config);

    return [options] {
        const CostTable table = cost_table(options->path, options->config, options->blob_folder);
        for (const std::string& notice : table.notices) tell(notice);
        write_output("-", table.csv);
        return ExitStatus::fine;
    };
}

}  // namespace vpu
