#include <fmt/core.h>

#include "models/npu/chip_numbers.h"
#include "sim/cli/command.h"
#include "sim/input/changes.h"
#include "sim/input/parameters.h"
#include "sim/io/json.h"
#include "sim/io/output.h"
#include "sim/io/user_text.h"

namespace vpu {

Action config_command(CLI::App& command) {
    auto choice = std::make_shared<ConfigChoice>();
    CLI::Option* chip =
        command.add_option("NAME_OR_FILE", choice->name_or_file, "The chip to print as a complete YAML file");
    command.add_option("--set", choice->overrides, "Change one parameter")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false)
        ->needs(chip);

    const CLI::Option* changes =
        command.add_flag("--changes")
            ->description("Print only what differs from the stock chip, as KEY=VALUE")
            ->needs(chip);

    const CLI::Option* numbers = command.add_flag("--numbers")->group("");  // for the DSL

    return [choice, changes, numbers] {
        if (!choice->name_or_file.empty()) {
            NpuParameters parameters = load_parameters(*choice);
            std::string text;
            if (numbers->count() > 0) {
                text = json_line(chip_numbers(parameters));
            } else if (changes->count() == 0) {
                text = config_to_yaml(table_of(parameters));
            } else {
                for (const std::string& change : changes_from_stock(parameters))
                    text += terminal_safe(change) + '\n';
            }
            write_output("-", text);
            return ExitStatus::fine;
        }
        std::string list;
        for (const std::string& name : built_in_configs()) {
            const NpuParameters parameters = load_parameters({name});
            list += fmt::format("{:<21} platform {}, {}\n", name, parameters.platform, parameters.name);
        }
        write_output("-", list);
        return ExitStatus::fine;
    };
}

}  // namespace vpu
