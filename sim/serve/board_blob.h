#pragma once

#include "sim/serve/client.h"
#include "sim/session/request.h"

namespace vpu {

/// One job on a board: the blob's image and its input buffers go there, and times and outputs come back.
BoardResult run_blob_on_board(RemoteServer& server, Blob& blob, const RunOptions& options,
                              const std::optional<TensorRequest>& tensors);

}  // namespace vpu
