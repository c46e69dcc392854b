#pragma once

#include "sim/serve/connection.h"
#include "sim/serve/job.h"
#include "sim/serve/job_queue.h"

namespace vpu {

/// What the connections of a server share.
struct Service {
    Service(ServerOptions chosen, const std::filesystem::path& temporary_folder, int stop_descriptor)
        : options(std::move(chosen)), stop(stop_descriptor), folder(temporary_folder / "vpu-sim-serve-") {}

    [[nodiscard]] long connections() const { return place.use_count() - 1; }

    const ServerOptions options;
    const int stop;  ///< readable once the server is to stop
    const PrivateFolder folder;
    const JobSetting job_setting{folder.path(), std::filesystem::read_symlink("/proc/self/exe"), options};
    FileCache cache{folder.path() / "cache", options.limits.cache_mib};
    JobQueue queue{options.limits.workers, options.limits.queue};
    /// Each connection within the limit holds a copy.
    const std::shared_ptr<void> place = std::make_shared<char>();
};

/// Answers the requests of one connection until it ends, and logs each. Without a place, it only says so.
void serve_connection(Service& service, Socket socket, const std::string& peer, std::shared_ptr<void> place);

}  // namespace vpu
