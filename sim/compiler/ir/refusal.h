#pragma once

#include <string>
#include <vector>

#include "models/support/error.h"

namespace vpu::compiler {

struct RefusedNode {
    std::string name;  ///< the layer's: a step that the compiler made of a node ends in `#` and a number
    std::string type, reason;
};

/// The compiler does not take the model. A package runs `nodes` on the CPU; none means all of them.
class Refusal : public BadInput {
public:
    explicit Refusal(const std::string& message, std::vector<RefusedNode> blamed = {})
        : BadInput(message), nodes(std::move(blamed)) {}

    std::vector<RefusedNode> nodes;
};

/// Nodes that are valid, and that the compiler has no way to run.
class UnsupportedNodes : public Refusal {
public:
    using Refusal::Refusal;
};

[[noreturn]] inline void refuse_layer(const std::string& layer, const std::string& type,
                                      const std::string& reason) {
    throw Refusal(fmt::format("layer '{}' {}", layer, reason), {{layer, type, reason}});
}

/// Puts the file before the message of a refusal, which keeps its type.
template <typename Action>
auto naming_file(const std::string& path, Action action) {
    try {
        return action();
    } catch (BadInput& error) {
        error = BadInput(fmt::format("{}: {}", path, error.what()));
        throw;
    }
}

}  // namespace vpu::compiler
