#pragma once

#include <span>

#include "models/isa/traits.h"
#include "sim/compiler/ir/graph.h"
#include "sim/compiler/ir/network.h"
#include "sim/compiler/ir/passes.h"

namespace vpu::compiler {

/// Throws `UnsupportedNodes` with those that it cannot lower, after those that L5 left out.
Network lower_to_instructions(const Graph& graph, const PassChoice& passes);

/// With what only some generations can do.
Network adapted_to(const Traits& generation, Network network, const PassChoice& passes);

std::span<const Pass> instruction_passes();
std::string dump(const Network& network);

}  // namespace vpu::compiler
