#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

namespace vpu {

using Seconds = std::chrono::duration<double>;
/// Takes a body or a file, piece by piece.
using PieceSink = std::function<void(std::string_view)>;

/// Each is an option of `serve` under the same name.
struct ServerLimits {
    double upload_mib = 2048;
    double cache_mib = 8192;
    double job_seconds = 600;
    double job_memory_mib = 8192;
    double output_mib = 1024;
    int workers = 1;
    int queue = 256;
    int connections = 384;
    double idle_seconds = 30;
    double slowest_kib_s = 16;
};

struct ServerOptions {
    std::string host = "127.0.0.1";
    int port = 8750;
    std::string token;
    std::vector<std::string> job_arguments;  ///< for every `run`, from whoever starts the server
    ServerLimits limits;
};

/// The exit status of a job that ends in a `HostFault`. Any other run has 2 for it.
constexpr int host_fault_status = 3;

/// Prints its URL once it listens, and serves until SIGINT, SIGTERM or SIGHUP.
void serve_jobs(const ServerOptions& options);

}  // namespace vpu
