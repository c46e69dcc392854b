#pragma once

#include <atomic>

#include "sim/serve/file_cache.h"
#include "sim/serve/private_folder.h"
#include "sim/serve/protocol.h"

namespace vpu {

/// Of each stream. Unlike its files, what a job prints passes through the server's memory.
inline constexpr std::uint64_t printed_mib = 16;

/// What every job of a server is started with.
struct JobSetting {
    std::filesystem::path folder, program;
    const ServerOptions& options;
};

using Leases = std::map<std::string, FileCache::Lease>;  ///< by SHA-256

/// One `vpu-sim run` in a folder of its own. Every path on its command line is made here.
class ServedJob {
public:
    ServedJob(const JobSetting& setting, const JobRequest& request, const Leases& files);

    /// Gives the exit status, or throws a `Rejection` if the job breaks a limit or dies. `pause` waits for a
    /// time or until a descriptor is readable, and cancels the job by throwing.
    int run(std::atomic<pid_t>& process, const std::function<void(Seconds, int)>& pause);

    [[nodiscard]] std::uint64_t answer_bytes() const;
    /// The line of JSON, and then the files that it lists.
    void send_answer(const PieceSink& take) const;

private:
    std::string link(const JobFile& file, const Leases& files);
    void check_output_size() const;
    [[nodiscard]] std::string in_clients_terms(const std::filesystem::path& file) const;
    void summarise(int exit_status);

    const ServerLimits& limits_;
    PrivateFolder folder_;
    const std::filesystem::path results_ = folder_.path() / "results", temporary_ = folder_.path() / "tmp";
    std::vector<std::string> command_;
    std::vector<std::pair<std::string, std::string>> client_names_;  ///< our path, and what stands for it
    std::string summary_, layout_;
    std::map<std::string, std::uint64_t> result_bytes_;  ///< by the file's name
};

}  // namespace vpu
