#pragma once

#include "models/custom_operators/custom_operator.h"
#include "sim/io/json.h"

// Calls as Python reads and writes them, without their tensors' bytes.
namespace vpu::custom {

Json tensors_to_json(const std::vector<Tensor>& tensors);
std::vector<Tensor> tensors_from_json(const Json& tensors);

Json call_to_json(const Call& call);
Call call_from_json(const Json& call);

Cut cut_named(std::string_view text);

}  // namespace vpu::custom
