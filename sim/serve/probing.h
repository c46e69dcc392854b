#pragma once

#include "sim/serve/client.h"

namespace vpu {

/// Times every probe on the server, which must be a board. Gives CSV rows, as `cost` and `calibrate` read
/// them.
std::string measure_probes(RemoteServer& server);

}  // namespace vpu
