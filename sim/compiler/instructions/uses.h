#pragma once

#include "sim/compiler/ir/network.h"

namespace vpu::compiler::lowering {

/// The numbers of the instructions that touch a tensor, each once.
struct Uses {
    std::vector<int> writers, readers;
};

std::vector<Uses> uses_of(const Network& network);

/// Drops the instructions and tensors that no output needs. An instruction without outputs is one of them.
void remove_unused(Network& network);

}  // namespace vpu::compiler::lowering
