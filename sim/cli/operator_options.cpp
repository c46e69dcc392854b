#include "sim/cli/operator_options.h"

#include "sim/input/operators/loading.h"

namespace vpu {

bool takes_operators(std::string_view command) {
    constexpr std::array commands{"run", "compile", "check", "kpi", "diff", "sweep", "deploy"};
    return std::ranges::find(commands, command) != commands.end();
}

Action with_operators(CLI::App& command, Action action) {
    struct Choice {
        std::vector<std::string> files;
        std::optional<int> door;
    };
    const auto choice = std::make_shared<Choice>();
    command.add_option("--operators", choice->files, "Load custom operators from a .py file or a plug-in")
        ->type_name("FILE")
        ->allow_extra_args(false);
    // The Python package passes its own operators this way.
    command.add_option("--operator-socket", choice->door)->group("");
    return [&command, choice, then = std::move(action)] {
        // A remote run refuses them.
        if (const CLI::Option* target = command.get_option_no_throw("--target"); target != nullptr && *target)
            return then();
        if (choice->door) custom::load_callers_operators(*choice->door);
        for (const std::string& file : choice->files) custom::load_operators(file);
        return then();
    };
}

}  // namespace vpu
