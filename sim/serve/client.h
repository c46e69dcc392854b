#pragma once

#include <chrono>
#include <optional>

#include "sim/input/blob/mapped_file.h"
#include "sim/input/config.h"
#include "sim/serve/protocol.h"
#include "sim/session/board_result.h"

namespace vpu {

struct JobAnswer {
    int exit_status = 0;
    std::string standard_output, standard_error;
    /// By name. Each is a result that was asked for, or lies directly in a folder that was.
    std::map<std::string, std::string> files;
};

/// A run for a server: the request, and the content of the files that it stands on.
class RemoteJob {
public:
    JobRequest request;

    JobFile add(const std::string& name, SharedBytes content);
    void add_model(const std::string& path, SharedBytes content);
    JobFile add_tensor(const std::string& tensor, const std::string& path);
    /// A file is resolved here, with all that it extends.
    void add_config(const ConfigChoice& choice);

    /// By SHA-256.
    [[nodiscard]] const std::map<std::string, SharedBytes>& contents() const { return contents_; }

private:
    std::map<std::string, SharedBytes> contents_;
};

class Conversation;

/// A `vpu-sim serve`. A failure of it, or of the way to it, is refused with a message that starts with
/// `name`.
class RemoteServer {
public:
    /// Asks for its status.
    RemoteServer(const std::string& url, std::string token);

    [[nodiscard]] std::string name() const { return "the server at http://" + authority_; }
    /// None if it simulates.
    [[nodiscard]] const std::optional<Board>& board() const { return board_; }

    /// Uploads what it lacks, and waits for the job.
    JobAnswer run(const RemoteJob& job);

private:
    std::string authority_, token_;
    std::optional<Board> board_;
    /// That asked for the status. It serves a job too, unless the server may soon take it for idle.
    std::shared_ptr<Conversation> greeting_;
    std::chrono::time_point<std::chrono::steady_clock, std::chrono::duration<double>> greeting_expires_;
};

}  // namespace vpu
