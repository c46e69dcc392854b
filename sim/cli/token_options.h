#pragma once

#include "sim/cli/command.h"

namespace vpu {

/// The secret that a server and its clients share.
class TokenOptions {
public:
    explicit TokenOptions(CLI::App& command, const std::string& group);

    /// From either option, or else from the environment. Empty if there is none.
    [[nodiscard]] std::string read() const;
    [[nodiscard]] const std::string& file() const { return file_; }

private:
    std::string token_, file_;
    const CLI::App& command_;
};

}  // namespace vpu
