#pragma once

#include "sim/compiler/ir/graph.h"

namespace vpu::compiler {

/// A model as its file has it. Only inputs, constants and values that the file describes fully have a type.
struct OnnxModel {
    Graph graph;
    int opset = 0;
};

/// `shapes` replaces the shapes of the inputs that it names; the name may be empty if there is one input.
/// The caller adds the path to a refusal.
OnnxModel read_onnx(const std::string& path, const std::map<std::string, Shape>& shapes);

}  // namespace vpu::compiler
