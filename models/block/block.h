#pragma once

#include <functional>
#include <stdexcept>

#include "models/block/clock.h"

namespace vpu {

/// The schedule did something that breaks the hardware, such as signalling a barrier too often.
class ScheduleFault : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The base of every hardware block.
class Block : public sc_core::sc_module {
protected:
    explicit Block(const sc_core::sc_module_name& name) : sc_module(name) {}

    /// Starts a thread of this block. What it throws stops the simulation and comes out of `run_simulation`.
    static void spawn(const char* name, std::function<void()> body);
};

/// Runs until no block has anything left to do. Unlike `sc_start`, it keeps the type of a block's exception.
void run_simulation();

}  // namespace vpu
