#pragma once

#include <fmt/core.h>

#include <functional>
#include <stdexcept>

#include "models/block/clock.h"

/// A line for the log, as a SystemC report of the type `block`. `verbosity` is SC_HIGH for info, SC_FULL for
/// debug or SC_DEBUG for trace. The rest is as for `fmt::format`, and is evaluated only if the line is
/// wanted.
#define VPU_LOG(block, verbosity, ...)                                      \
    (sc_core::sc_report_handler::get_verbosity_level() < sc_core::verbosity \
         ? void()                                                           \
         : SC_REPORT_INFO_VERB(block, fmt::format(__VA_ARGS__).c_str(), sc_core::verbosity))

namespace vpu {

/// The schedule did something that breaks the hardware, such as signalling a barrier too often.
class ScheduleFault : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A module that takes what the threads of the blocks inside it throw, so that the simulation goes on.
struct FailureHandler {
    virtual ~FailureHandler() = default;
    virtual void handle_failure(std::exception_ptr failure) = 0;
};

/// The base of every hardware block.
class Block : public sc_core::sc_module {
protected:
    explicit Block(const sc_core::sc_module_name& name) : sc_module(name) {}

    /// Starts a thread of this block. What it throws goes to a `FailureHandler`, or else stops the
    /// simulation and comes out of `run_simulation`. Without `stack_bytes`, it has SystemC's usual stack.
    static void spawn(const char* name, std::function<void()> body, int stack_bytes = 0);
};

/// Runs until no block has anything left to do. Unlike `sc_start`, it keeps the type of a block's exception.
void run_simulation();

}  // namespace vpu
