#pragma once

#include "sim/serve/service.h"

namespace vpu {

/// Answers the requests of one connection until it ends, and logs each. Without room, it only says so.
void serve_connection(Service& service, Socket socket, const HostAndPort& peer, bool has_room);

}  // namespace vpu
