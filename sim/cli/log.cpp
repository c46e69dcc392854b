#include "sim/cli/log.h"

#define SPDLOG_PREVENT_CHILD_FD
#include <spdlog/logger.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include "models/block/clock.h"
#include "models/support/error.h"
#include "sim/io/output.h"

namespace vpu {
namespace {

namespace level = spdlog::level;

/// SystemC's verbosities fall by this much where spdlog's levels rise by one, from SC_DEBUG at trace.
constexpr int verbosity_step = sc_core::SC_DEBUG - sc_core::SC_FULL;

struct Log {
    spdlog::sink_ptr file;
    std::map<std::string, spdlog::logger> blocks;  ///< those that are on
    pid_t process = getpid();
};

Log& the_log() {
    static Log log;
    return log;
}

/// A file is opened for appending and each line is flushed, so the lines of forked workers arrive whole.
spdlog::logger make_logger(const std::string& name, const spdlog::sink_ptr& sink, level::level_enum least) {
    spdlog::logger logger(name, sink);
    logger.set_level(least);
    logger.flush_on(level::trace);
    return logger;
}

std::string time_and_worker() {
    const pid_t process = getpid();
    return fmt::format("{:.6f} us{}", to_us(now()),
                       process == the_log().process ? "" : fmt::format(" worker {}", process));
}

bool holds_other_than_a_log(const std::string& path) {
    std::array<char, 64> head{};
    int matched = 0;
    if (!std::filesystem::is_regular_file(path) || std::filesystem::is_empty(path)) return false;
    std::ifstream(path).read(head.data(), head.size() - 1);
    std::sscanf(head.data(), "[%*[a-z-]] [%*[a-z]] %*[0-9.] us%n", &matched);
    return matched == 0;
}

spdlog::sink_ptr open_log_file(const std::string& path) try {
    if (path.starts_with('-'))
        refuse("--log-file needs a file's name; for a file called {0}, write ./{0}", path);
    check_output(path);
    if (holds_other_than_a_log(path)) refuse("--log-file would overwrite {}, which is not a log", path);
    return std::make_shared<spdlog::sinks::basic_file_sink_mt>(path, true);
} catch (const spdlog::spdlog_ex& error) {
    refuse<HostFault>("cannot write the log: {}", error.what());
}

void handle_report(const sc_core::sc_report& report, const sc_core::sc_actions& actions) {
    if ((actions & sc_core::SC_DISPLAY) != 0 && report.get_severity() != sc_core::SC_INFO) {
        log_message(fmt::format("vpu-sim: {}\n", report.what()));
    } else if ((actions & sc_core::SC_DISPLAY) != 0) {
        const std::string type = report.get_msg_type();
        const bool is_block = std::ranges::count(log_blocks, type) > 0;
        const int steps = std::clamp<int>((sc_core::SC_DEBUG - report.get_verbosity()) / verbosity_step,
                                          level::trace, level::info);
        const char* thread = report.get_process_name();
        if (const auto found = the_log().blocks.find(is_block ? type : log_blocks.back());
            found != the_log().blocks.end()) {
            found->second.log(static_cast<level::level_enum>(steps),
                              fmt::format("{} {}: {}", time_and_worker(), thread != nullptr ? thread : type,
                                          report.get_msg()));
        }
    }
    sc_core::sc_report_handler::default_handler(report, actions & ~sc_core::SC_DISPLAY);
}

}  // namespace

void take_systemc_reports() {
    sc_core::sc_report_handler::set_handler(handle_report);
    sc_core::sc_report_handler::set_actions(sc_core::SC_WARNING, sc_core::SC_THROW);
}

void start_log(const LogChoice& choice) {
    Log& log = the_log();
    if (choice.path) log.file = open_log_file(*choice.path);
    const level::level_enum least = level::from_str(choice.level);
    sc_core::sc_report_handler::set_verbosity_level(sc_core::SC_DEBUG - verbosity_step * least);
    const spdlog::sink_ptr sink = log.file ? log.file : std::make_shared<spdlog::sinks::stderr_sink_mt>();
    sink->set_pattern("[%n] [%l] %v");
    for (const std::string block : log_blocks) {
        if (!choice.blocks.empty() && std::ranges::count(choice.blocks, block) == 0) continue;
        spdlog::logger& logger = log.blocks.emplace(block, make_logger(block, sink, least)).first->second;
        logger.set_error_handler([](const std::string& cause) {
            the_log().file = nullptr;
            refuse<HostFault>("cannot write the log: {}", cause);
        });
    }
}

void log_message(std::string_view lines) {
    const Log& log = the_log();
    spdlog::logger terminal =
        make_logger("vpu-sim", std::make_shared<spdlog::sinks::stderr_sink_mt>(), level::info);
    terminal.set_formatter(
        std::make_unique<spdlog::pattern_formatter>("%v", spdlog::pattern_time_type::utc, ""));
    terminal.info(lines);
    if (!log.file) return;
    std::istringstream text{std::string(lines)};
    for (std::string line; std::getline(text, line);)
        make_logger("vpu-sim", log.file, level::info).info(fmt::format("{} {}", time_and_worker(), line));
}

}  // namespace vpu
