#pragma once

#include <span>

#include "sim/compiler/ir/graph.h"
#include "sim/compiler/ir/passes.h"

namespace vpu::compiler {

/// Reads an ONNX file, fixes the named inputs' shapes, infers all others and folds constants.
Graph read_graph(const std::string& path, const std::map<std::string, Shape>& shapes,
                 const PassChoice& passes);

std::span<const Pass> graph_passes();
std::string dump(const Graph& graph);

}  // namespace vpu::compiler
