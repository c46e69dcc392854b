#pragma once

#include "sim/compiler/instructions/lowering.h"

namespace vpu::compiler::lowering {

/// The weights of a convolution, `[output][y][x][input]`; a depthwise one has one input.
struct Filter {
    std::int64_t outputs = 1, height = 1, width = 1, inputs = 1;
    std::vector<float> values;
    std::vector<float> scales;  ///< one per output if the values are integers, else none
    std::vector<float> bias;    ///< one per output

    /// `order` lists the axes of `numbers` that are the filter's four.
    static Filter from(Numbers numbers, const Axes& order);
    [[nodiscard]] View view() const;
    /// For a part of the sum over the inputs; the first has the bias.
    [[nodiscard]] Filter for_inputs(std::int64_t first, std::int64_t count) const;
    /// The weights that a view of `view()` selects, with its first output's number.
    [[nodiscard]] Filter part(const View& selected, std::int64_t first_output = 0) const;
};

/// Gives a DPU operator the filter's weights, and gives its input in the type that they have.
View load_filter(Builder& builder, const View& input, const Filter& filter, DpuOperator& work);

}  // namespace vpu::compiler::lowering
