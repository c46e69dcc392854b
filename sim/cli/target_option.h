#pragma once

#include "sim/cli/command.h"
#include "sim/serve/client.h"

namespace vpu {

/// Gives `run` the option `--target`. With it, the result has a server do the run in place of `local`,
/// or calls `on_board` if the server is a board.
Action with_target(CLI::App& command, const WorkloadChoice& choice, Action local,
                   std::function<ExitStatus(RemoteServer&)> on_board);

}  // namespace vpu
