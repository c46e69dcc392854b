#pragma once

#include "sim/compiler/tiles/target.h"

namespace vpu::compiler {

/// An operator's `PostProcessing` in the terms of the PPE, which adds its bias before it scales.
struct PpeProgram {
    DpuArithmetic arithmetic;
    std::vector<ChannelScale> channels;  ///< for the weight table
    /// What a channel's weights must be multiplied by: the part of its scale that the PPE cannot apply.
    /// Integer weights only ever get 0 or 1.
    std::vector<float> weight_factors;
};

PpeProgram program_ppe(const Target& target, const Instruction& instruction);

}  // namespace vpu::compiler
