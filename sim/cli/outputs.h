#pragma once

#include <deque>

#include "sim/cli/command.h"

namespace vpu {

/// The options of a command that each name a file to write.
class Outputs {
public:
    /// Returns the path that the option will hold; it stays empty if the option is not given.
    const std::string& add(CLI::App& command, const std::string& option, const std::string& what);

    /// A file that is written beside one that an option names. An empty path is none.
    void add_implied(const std::string& what, const std::string& path) { outputs_.push_back({what, path}); }

    /// A folder that is made if need be, so that files may go into it. Refuses one that cannot be.
    void add_folder(const std::string& option, const std::string& path);

    /// Refuses, before the work, a path that cannot be written, is named twice or is one of the inputs.
    void check(const std::vector<std::string>& inputs) const;

    /// Whether one of them goes to standard output, in place of the command's text.
    [[nodiscard]] bool takes_stdout() const;

private:
    struct Output {
        std::string option, path;
    };

    [[nodiscard]] bool awaits_folder(const std::string& path) const;

    std::deque<Output> outputs_;
    std::vector<std::string> folders_;
};

}  // namespace vpu
