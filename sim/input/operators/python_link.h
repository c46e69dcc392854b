#pragma once

#include <sys/types.h>

#include <nlohmann/json_fwd.hpp>
#include <span>
#include <vector>

namespace vpu::custom {

/// Reaches the Python process that holds some operators; vpu_sim/_operator_link.py is the other end. Forked
/// workers share one socket, the door, and use it only to hand Python a connection of their own.
class PythonLink {
public:
    using Buffers = std::vector<std::span<std::uint8_t>>;

    explicit PythonLink(int door) : door_(door) {}
    PythonLink(const PythonLink&) = delete;
    PythonLink& operator=(const PythonLink&) = delete;
    ~PythonLink();

    /// A message is its length, its JSON, and the bytes of its tensors. An answer with an `error` has no
    /// tensors, and is refused.
    nlohmann::json ask(const nlohmann::json& question, const Buffers& sent = {},
                       const Buffers& received = {});

private:
    void connect();

    int door_;
    int connection_ = -1;
    pid_t connected_process_ = 0;
};

}  // namespace vpu::custom
