#pragma once

#include "sim/serve/client.h"
#include "sim/session/request.h"

// A board only runs blobs on buffers and times them. All else is done here, by the code of a local run.
namespace vpu {

/// The stock chip of its platform, with its tiles.
ConfigChoice config_of(const Board& board);

/// As `open_workload`, with a model compiled for the board. Refuses what only a simulator can take.
Workload open_for_board(WorkloadChoice choice, const Board& board);

/// The server must be a board.
BoardResult run_on_board(RemoteServer& server, const Request& request);

}  // namespace vpu
