#pragma once

#include "sim/compiler/graph/site.h"
#include "sim/compiler/ir/graph.h"
#include "sim/compiler/ir/view.h"

// What turns a model's file into L5. Those that take a node or a site see one at a time, in order.
namespace vpu::compiler {

/// A model as its file has it. Only inputs, constants and values that the file describes fully have a type.
struct OnnxModel {
    Graph graph;
    int opset = 0;
};

/// `shapes` replaces the shapes of the inputs that it names; the name may be empty if there is one input.
/// The caller adds the path to a refusal.
OnnxModel read_onnx(const std::string& path, const std::map<std::string, Shape>& shapes);

/// The nodes, in the form that graph.h promises, that do the same as this one.
std::vector<Node> normalise(Graph& graph, Node node, int opset);

/// Gives the node's outputs their types and shapes, and spells out the attributes that depend on shapes.
void infer_shapes(const Site& site);
bool is_known_operator(std::string_view op);

/// The shape of a convolution's or pool's result.
Shape infer_window(const Site& site);
/// The same for an operator that rearranges elements. It also sets the shapes of a `Split`'s other outputs.
Shape infer_movement(const Site& site);
/// The same for `Einsum`. Its equation becomes `input_labels` and `output_labels`, a number for each axis.
Shape infer_einsum(const Site& site);

/// Gives the node's outputs their content, if that does not depend on the model's inputs. Each element is
/// taken from `budget`, so that a small file cannot fill the memory.
bool fold_constants(const Site& site, std::int64_t& budget);

/// For operators that pick elements in a way that no view can, and for those that compute them. Empty for any
/// other.
std::optional<Constant> moved_constant(const Site& site);
std::optional<Constant> computed_constant(const Site& site);

/// The elements of `content` that a view shows, in its order.
Constant constant_in(const Constant& content, const lowering::View& view);
/// An input's content, repeated to the shape of the first output.
Constant broadcast_input(const Site& site, std::size_t input);

void fold_batch_norms(Graph& graph);
void remove_identities(Graph& graph);

/// Asks a custom operator for its node's outputs, and checks them against its cut and against the model.
void infer_custom_outputs(const Site& site);

}  // namespace vpu::compiler
