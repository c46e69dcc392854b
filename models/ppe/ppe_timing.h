#pragma once

#include "models/isa/data_type.h"
#include "models/ppe/ppe_parameters.h"

namespace vpu {

/// DPU cycles to bias, scale, activate and convert this many accumulators.
inline double ppe_cycles(double elements, DataType output_type, const PpeParameters& ppe) {
    return elements / (bits(output_type) > 8 ? ppe.float_elements_per_cycle : ppe.elements_per_cycle);
}

}  // namespace vpu
