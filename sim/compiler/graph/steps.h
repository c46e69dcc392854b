#pragma once

#include "sim/compiler/graph/site.h"

// What turns a model as it was read into L5. The first three see one node at a time, in order.
namespace vpu::compiler {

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

/// For operators that only pick elements, and for those that compute them. Empty for any other.
std::optional<Constant> moved_constant(const Site& site, std::size_t output);
std::optional<Constant> computed_constant(const Site& site);

/// An input's content, repeated to the shape of the first output.
Constant broadcast_input(const Site& site, std::size_t input);

void fold_batch_norms(Graph& graph);

/// Removes nodes and constants that no output needs.
void remove_unused(Graph& graph);
void remove_identities(Graph& graph);

}  // namespace vpu::compiler
