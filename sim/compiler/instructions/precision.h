#pragma once

#include <set>

#include "sim/compiler/instructions/builder.h"
#include "sim/compiler/ir/graph.h"

// What keeps a model's meaning where fp16 would lose it. None of this is optional, so none is a pass.
namespace vpu::compiler::lowering {

/// Lets the readers of a cast between floats read its input, so that no pattern has to look through one.
void bypass_float_casts(Graph& graph);

/// Squares overflow fp16 from 256 on, and epsilons vanish in it. So the root of a mean or a sum of squares
/// becomes one `RootMeanSquare`, whose kernel keeps both to itself.
void fuse_root_mean_squares(Graph& graph);

/// `Where(IsNaN(p), 0, p)` after a softmax clears the rows that minus infinity masks wholly. That saturates
/// in fp16 and gives no NaN, so it becomes a `ClearMaskedRows`, which looks at the mask.
void rewrite_softmax_guards(Graph& graph);

/// `(1 - keep) * -3.4e38` before a softmax gets the lowest fp16 as its factor. Otherwise the PPE would
/// saturate the product, which counts as an overflow.
void saturate_mask_factors(Graph& graph);

/// The inputs that are spread over a softmax's scores. The DMA makes -3.4e38 infinite, and a row of nothing
/// else would give NaN, so these must saturate instead.
std::set<ValueId> mask_inputs(const Graph& graph);

/// For each node, whether it computes in fp32. That is the plain arithmetic between the model's inputs or
/// integers and an operator that magnifies rounding, such as a position's way to its sine or to an index. It
/// is also the way from what may be tiny to an operator that magnifies it, such as a softmax's to its
/// logarithm.
std::vector<bool> nodes_in_fp32(const Graph& graph);

/// A mask may saturate: its results reach only operators to which a huge value is as good as a larger one.
std::vector<Leeway> leeway_of_nodes(const Graph& graph);

}  // namespace vpu::compiler::lowering
