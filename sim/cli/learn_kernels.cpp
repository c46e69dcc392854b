#include <fmt/core.h>

#include "models/shave/kernel_table.h"
#include "sim/cli/command.h"
#include "sim/input/kernels/compiler_library.h"
#include "sim/io/output.h"
#include "sim/io/user_text.h"

namespace vpu {
namespace {

class LearnKernelsCommand {
public:
    explicit LearnKernelsCommand(CLI::App& command) {
        command
            .add_option("SOURCE", sources_,
                        "A release of OpenVINO such as 2026.5.1, whose Windows wheel pip then downloads, or "
                        "the compiler's library, such as a driver's")
            ->type_name("RELEASE|LIBRARY")
            ->required();
        command.footer(
            "Later runs find the kernels in ~/.cache/vpu-sim/kernels.txt, or in the file that "
            "VPU_SIM_KERNELS names.");
    }

    ExitStatus operator()() const {
        read_learned_kernels();  // a damaged table is refused before any download
        for (const std::string& source : sources_) {
            const KernelFile found = kernels_of_compiler(source);
            add_learned_kernels(found);
            const auto is_new = [](const auto& row) { return kernel_name(row.first).empty(); };
            write_output("-", terminal_safe_lines(fmt::format(
                                  "{}: {} kernels, {} of them not built in, are now in {}\n", source,
                                  found.names.size(), std::ranges::count_if(found.names, is_new),
                                  learned_kernels_path().string())));
        }
        return ExitStatus::fine;
    }

private:
    std::vector<std::string> sources_;
};

}  // namespace

Action learn_kernels_command(CLI::App& command) { return make_action<LearnKernelsCommand>(command); }

}  // namespace vpu
