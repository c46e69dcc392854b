#pragma once

#include <map>

#include "sim/analysis/analysis.h"
#include "sim/session/request.h"

// Checks the caller's tensors against the blob's. A tensor needs no name where the blob has only one.

namespace vpu {

/// Sets the shapes that dynamic inputs are run at, and a dynamic batch. Refuses a shape that is beyond a
/// bound or changes a fixed size.
void set_shapes(Blob& blob, const std::map<std::string, Shape>& shapes);

/// The size of the first axis of stacked tensors, on which they must agree; 1 if they are not stacked.
std::int64_t count_samples(const TensorRequest& request);

/// The request's inputs, in the blob's order. Refuses a wrong name, shape or type and a missing input.
/// Adds a notice for each one that will be rounded. Their shapes are set as by `set_shapes`, and a port of
/// sizes gets null.
std::vector<const Tensor*> match_inputs(Blob& blob, const TensorRequest& request,
                                        std::vector<std::string>& notices);

/// Adds to the analysis's values the elements of those inputs that became infinite in fp16, but for the
/// negative ones of masks.
void add_input_overflows(const Blob& blob, const std::vector<const Tensor*>& inputs,
                         const std::vector<bool>& masks, Analysis& analysis);

/// For each output, the tensor that it will be compared with, or null. Refuses a wrong name or shape.
std::vector<const Tensor*> match_expected(const Blob& blob, const TensorRequest& request);

/// Of the model's outputs, each against what `match_expected` gave for it.
std::vector<OutputSummary> summarise_outputs(const Blob& blob, const std::vector<Tensor>& outputs,
                                             const std::vector<const Tensor*>& expected, double tolerance);

}  // namespace vpu
