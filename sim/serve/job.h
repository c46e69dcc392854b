#pragma once

#include "sim/serve/file_cache.h"
#include "sim/serve/job_queue.h"
#include "sim/serve/private_folder.h"
#include "sim/serve/protocol.h"

namespace vpu {

/// What every job of a server is started with.
struct JobSetting {
    /// This program, in this process's environment without the token.
    JobSetting(std::filesystem::path parent_folder, const ServerOptions& options);

    std::filesystem::path folder, program;
    std::vector<std::string> arguments, environment;
    ServerLimits limits;
};

using Leases = std::map<std::string, FileCache::Lease>;  ///< by SHA-256

/// One `vpu-sim run` in a folder of its own. Every path on its command line is made here.
class ServedJob {
public:
    ServedJob(const JobSetting& setting, const JobRequest& request, const Leases& files);

    /// Throws a `Rejection` if the job breaks a limit or dies, and cancels it if the client leaves.
    JobSummary run(JobQueue::Ticket& ticket, const Socket& client);
    /// Sends a file of the summary.
    void send(const JobSummary::File& file, Socket& client) const;

private:
    std::string link(const std::string& role, const JobFile& file, const Leases& files);
    void add_tensors(const std::string& option, const std::vector<JobFile>& tensors, const Leases& files);
    void add_config(const JobRequest& request);
    void check_output_size() const;
    [[nodiscard]] std::string in_clients_terms(const std::string& text) const;
    [[nodiscard]] std::string last_error() const;
    [[nodiscard]] JobSummary summarise(int exit_status) const;

    const JobSetting& setting_;
    PrivateFolder folder_;
    std::filesystem::path results_, temporary_;
    std::vector<std::string> command_;
    std::vector<std::pair<std::string, std::string>> client_names_;  ///< our path, and what stands for it
};

}  // namespace vpu
