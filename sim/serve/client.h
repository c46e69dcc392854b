#pragma once

#include <optional>

#include "sim/input/blob/mapped_file.h"
#include "sim/input/config.h"
#include "sim/serve/protocol.h"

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

    void add_model(const std::string& path, SharedBytes content);
    JobFile add_tensor(const std::string& tensor, const std::string& path);
    /// A file is resolved here, with all that it extends.
    void add_config(const ConfigChoice& choice);

    /// Uploads what the server lacks, and waits for the job. A failure of the server or of the way to it is
    /// refused with a message that starts with "the server at".
    [[nodiscard]] JobAnswer run(const std::string& url, const std::string& token) const;

private:
    JobFile add(const std::string& path, SharedBytes content);

    std::map<std::string, SharedBytes> contents_;  ///< by SHA-256
};

}  // namespace vpu
