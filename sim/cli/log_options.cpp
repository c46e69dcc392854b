#include <filesystem>

#include "models/support/error.h"
#include "sim/cli/command.h"
#include "sim/cli/log.h"

namespace vpu {
namespace {

void add_log_options(CLI::App& command, LogChoice& choice) {
    for (CLI::Option* option :
         {command.add_option("--log", choice.blocks, "Log only these blocks, with commas between them")
              ->delimiter(',')
              ->allow_extra_args(false)
              ->check(CLI::IsMember(std::vector<std::string>(log_blocks.begin(), log_blocks.end()))),
          command
              .add_option("--log-level", choice.level,
                          "How much to log (default: trace with --log, else info)")
              ->check(CLI::IsMember({"trace", "debug", "info", "warn", "error", "off"})),
          command.add_option("--log-file", choice.path, "Log to a file in place of standard error")
              ->type_name("FILE")}) {
        option->group("Logging");
        if (CLI::Option* target = command.get_option_no_throw("--target")) option->excludes(target);
    }
}

}  // namespace

Action with_log(CLI::App& command, Action action) {
    constexpr std::array simulating{"run", "tune", "diff", "kpi", "deploy", "sweep", "cost", "weights"};
    if (std::ranges::count(simulating, command.get_name()) == 0) return action;

    const auto choice = std::make_shared<LogChoice>();
    // Only the command that is given pays for declaring them.
    command.preparse_callback(
        [&command, choice](std::size_t /*arguments*/) { add_log_options(command, *choice); });
    return [&command, choice, then = std::move(action)] {
        if (choice->level.empty() && choice->blocks.empty() && !choice->path) return then();
        if (choice->level.empty()) choice->level = choice->blocks.empty() ? "info" : "trace";
        start_log(*choice);
        for (const CLI::Option* other : command.get_options()) {
            std::error_code ignored;
            if (!other->check_lname("log-file") && other->get_type_name().starts_with("FILE") &&
                !other->empty() &&
                std::filesystem::equivalent(other->results().back(), choice->path.value_or(""), ignored))
                refuse("{} and --log-file both write to {}", other->get_name(), *choice->path);
        }
        return then();
    };
}

}  // namespace vpu
