#pragma once

#include <sys/types.h>

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

namespace vpu {

/// A module of the Python package, running as a child that dies with this object or this process. Its `main`
/// answers lines of JSON on a socket, which is its standard input; what it prints goes to standard error.
class PythonChild {
public:
    /// `purpose` completes "Python is needed for". This does not wait for the interpreter to start.
    PythonChild(const std::string& module, std::string purpose,
                const std::vector<std::string>& arguments = {});
    PythonChild(const PythonChild&) = delete;
    PythonChild& operator=(const PythonChild&) = delete;
    ~PythonChild();

    /// Refuses with the answer's `error` if it has one, and says what to install if Python lacks something.
    /// Under `DeferredSignals`, a signal makes it ask the child to end, and wait for that.
    nlohmann::json ask(const nlohmann::json& question);

private:
    [[noreturn]] void refuse_death();

    std::string purpose_, interpreter_;
    pid_t process_ = 0;
    int socket_ = -1;
};

}  // namespace vpu
