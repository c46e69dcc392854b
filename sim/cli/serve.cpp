#include <filesystem>

#include "models/support/error.h"
#include "sim/cli/number_option.h"
#include "sim/cli/token_options.h"
#include "sim/input/operators/loading.h"
#include "sim/io/python.h"
#include "sim/io/workers.h"
#include "sim/serve/protocol.h"
#include "sim/serve/server.h"

namespace vpu {
namespace {

constexpr const char* limits_group = "Limits";

void add_limit_options(CLI::App& command, ServerLimits& limits) {
    const auto add = [&](const char* option, auto& value, const CLI::Validator& range, const char* help) {
        command.add_option(option, value, help)->transform(range)->capture_default_str()->group(limits_group);
    };
    const CLI::Validator amount = number_between(0.001, 1e6);
    add("--upload-mib", limits.upload_mib, amount, "The largest file that a client may send");
    add("--cache-mib", limits.cache_mib, amount, "All uploads that are kept");
    add("--job-seconds", limits.job_seconds, amount, "A job's time, without its wait in the queue");
    add("--job-memory-mib", limits.job_memory_mib, amount, "A job's processes and temporary files together");
    add("--output-mib", limits.output_mib, amount, "A job's reports and tensors");
    add("--workers", limits.workers, integer_between(1, 1024), "Jobs that run at a time");
    add("--queue", limits.queue, integer_between(0, 65536), "Jobs that may wait");
    add("--connections", limits.connections, integer_between(1, 65536), "Clients at a time");
    add("--idle-seconds", limits.idle_seconds, amount, "How long a client may be silent");
    add("--slowest-kib-s", limits.slowest_kib_s, amount, "The least rate at which it must send and read");
}

/// In a worker, so that no operator's code ever runs in the server itself.
void require_loadable(const std::vector<std::string>& files) {
    in_worker([&] {
        std::ranges::for_each(files, custom::load_operators);
        return true;
    });
}

class Serve {
public:
    explicit Serve(CLI::App& command) : command_(command), token_(command, "Options") {
        command
            .add_option("--host", options_.host, "The address to listen on; all but loopback need a token")
            ->capture_default_str();
        command.add_option("--port", options_.port, "0 takes a free one")
            ->transform(integer_between(0, 65535))
            ->capture_default_str();
        command
            .add_option("--operators", operators_,
                        "Give every job the custom operators of a .py file or a plug-in")
            ->type_name("FILE")
            ->allow_extra_args(false);
        command
            .add_option("--device",
                        "Run jobs on this machine's NPU through OpenVINO, by default one at a time")
            ->check(CLI::IsMember({"NPU"}, CLI::ignore_case))
            ->excludes("--operators");
        options_.limits.workers = available_cores();
        add_limit_options(command, options_.limits);
    }

    ExitStatus operator()() const {
        ServerOptions options = options_;
        options.token = token_.read();
        if (command_.count("--device") > 0) serve_board(options);
        for (const std::string& file : operators_) {
            if (std::error_code ignored; !std::filesystem::is_regular_file(file, ignored))
                refuse("{}: there is no such file", file);
            options.job_arguments.push_back("--operators=" + std::filesystem::absolute(file).string());
        }
        if (!operators_.empty()) require_loadable(operators_);
        serve_jobs(options);
        return ExitStatus::fine;
    }

private:
    /// The board's server stands alone, and has the same options.
    [[noreturn]] void serve_board(const ServerOptions& options) const {
        std::vector<std::string> arguments{"--host=" + options.host, fmt::format("--port={}", options.port)};
        for (const CLI::Option* option : command_.get_options()) {
            if (option->get_group() == limits_group && option->count() > 0)
                arguments.push_back(option->get_name() + '=' + option->as<std::string>());
        }
        setenv(token_variable, options.token.c_str(), 1);  // an argument would show in ps
        become_python_program("npu_board", arguments);
    }

    const CLI::App& command_;
    ServerOptions options_;
    TokenOptions token_;
    std::vector<std::string> operators_;
};

}  // namespace

Action serve_command(CLI::App& command) { return make_action<Serve>(command); }

}  // namespace vpu
