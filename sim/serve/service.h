#pragma once

#include <atomic>

#include "sim/serve/job.h"
#include "sim/serve/request_log.h"

namespace vpu {

/// What the connections of a server share.
struct Service {
    Service(const ServerOptions& chosen, const std::filesystem::path& temporary_folder);

    /// Throws a `Rejection` unless the request's head shows that it may be served.
    void admit(const HttpHead& request) const;
    [[nodiscard]] std::string status_json() const;

    const ServerOptions options;
    const PrivateFolder folder;
    const JobSetting job_setting;
    FileCache cache;
    JobQueue queue;
    RequestLog log;
    std::atomic<int> connections = 0;
};

}  // namespace vpu
