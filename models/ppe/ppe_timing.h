#pragma once

#include "models/isa/data_type.h"
#include "models/ppe/ppe_parameters.h"

namespace vpu {

/// Whether scale and bias come from registers or from the weight table.
enum class PpeScaling : std::uint8_t { per_tensor, per_channel };

/// DPU cycles to bias, scale, activate and convert this many accumulators.
inline double ppe_cycles(double elements, DataType output_type, PpeScaling scaling,
                         const PpeParameters& ppe) {
    if (bits(output_type) <= 8) return elements / ppe.elements_per_cycle;
    return elements / (scaling == PpeScaling::per_channel ? ppe.per_channel_float_elements_per_cycle
                                                          : ppe.float_elements_per_cycle);
}

}  // namespace vpu
