#pragma once

#include "sim/cli/command.h"

namespace vpu {

/// Gives `run` the option `--target`. With it, the result has a server do the run in place of `local`.
Action with_target(CLI::App& command, const WorkloadChoice& choice, Action local);

}  // namespace vpu
