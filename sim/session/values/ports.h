#pragma once

#include <map>

#include "sim/input/compiled_model.h"

// Checks the caller's tensors against the model's. A tensor needs no name where the model has only one.
namespace vpu {

using Tensors = std::map<std::string, Tensor>;

/// As in `'image' (f32 1x3x8x8), 'mask' (bool 1x8)`.
std::string ports_text(const std::vector<ModelPort>& ports);

/// The inputs in the model's own types. Refuses a wrong name, shape or type and a missing input, and adds a
/// notice for each that is rounded.
Tensors model_inputs(const CompiledModel& package, std::vector<Tensor> given,
                     std::vector<std::string>& notices);

/// Refuses a wrong name, and a wrong shape where it is known beforehand.
Tensors expected_outputs(const CompiledModel& package, std::vector<Tensor> given);

/// Stands for a tensor in a run that is only timed. Ones are safe to divide by.
Tensor tensor_of_ones(const std::string& name, ElementType type, const Shape& shape);

}  // namespace vpu
