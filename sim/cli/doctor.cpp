#include "sim/cli/command.h"
#include "sim/input/installation.h"
#include "sim/io/output.h"
#include "sim/io/user_text.h"

namespace vpu {

Action doctor_command(CLI::App& command) {
    const CLI::Option* download =
        command.add_flag("--download")
            ->description("First set up Intel's compiler, as the first model would");
    command.footer("A blob runs without any of these. The exit status is 1 if one is missing.");
    return [download] {
        std::string text;
        ExitStatus status = ExitStatus::fine;
        for (const auto& [name, state, fix] : check_installation(download->as<bool>())) {
            text += fmt::format("{:<9}{:<18}{}\n", fix.empty() ? "ok" : "MISSING", name, state);
            if (fix.empty()) continue;
            text += fmt::format("{:<27}To fix it: {}\n", "", fix);
            status = ExitStatus::finding;
        }
        write_output("-", terminal_safe_lines(text));
        return status;
    };
}

}  // namespace vpu
