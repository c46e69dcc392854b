#pragma once

#include "sim/cli/command.h"

namespace vpu {

/// Whether the command compiles or simulates.
bool takes_operators(std::string_view command);

/// Gives the command `--operators`. The result loads them, and then does `action`.
Action with_operators(CLI::App& command, Action action);

}  // namespace vpu
