#pragma once

#include "sim/io/child.h"
#include "sim/io/json.h"

namespace vpu {

/// A message to or from Python is JSON, and then the parts that are too large for it.
struct PythonAnswer {
    Json fields;
    Message parts;
};

/// Refuses with the answer's `error` if it has one. Nothing if Python is gone.
std::optional<PythonAnswer> ask_python(
    const Channel& python, const Json& question, std::vector<std::string_view> parts = {},
    const std::function<void()>& while_waiting = [] {});

/// A module of the Python package, running as a child. Its `main` answers on its standard input; what it
/// prints goes to standard error.
class PythonChild {
public:
    /// `purpose` completes "Python is needed for". This does not wait for the interpreter to start.
    PythonChild(const std::string& module, std::string purpose);

    /// Says what to install if Python lacks something. Under `DeferredSignals`, a signal makes it ask the
    /// child to end, and wait for that.
    PythonAnswer ask(const Json& question, std::vector<std::string_view> parts = {});

private:
    std::string purpose_, interpreter_;
    Child child_;
};

/// Replaces this process with a subpackage of the Python package, as `python -m` runs it.
[[noreturn]] void become_python_program(const std::string& subpackage,
                                        const std::vector<std::string>& arguments);

}  // namespace vpu
