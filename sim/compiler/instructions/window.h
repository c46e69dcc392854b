#pragma once

#include <array>

#include "sim/compiler/instructions/lowering.h"

namespace vpu::compiler::lowering {

constexpr int max_kernel = 11, max_stride = 8;

/// How a window slides along one axis of an image.
struct Slide {
    std::int64_t kernel = 1, stride = 1, dilation = 1, before = 0, outputs = 1;

    [[nodiscard]] std::int64_t reach() const { return (kernel - 1) * dilation + 1; }
    /// The padding that the last window needs; negative if it ends before the image does.
    [[nodiscard]] std::int64_t after(std::int64_t size) const {
        return (outputs - 1) * stride + reach() - before - size;
    }
    [[nodiscard]] bool fits_dpu() const {
        return kernel <= max_kernel && stride <= max_stride && dilation == 1;
    }
};

/// Height, then width.
using Slides = std::array<Slide, 2>;

/// The weights of a convolution, `[output][y][x][input]`; a depthwise one has one input.
struct Filter {
    std::int64_t outputs = 1, height = 1, width = 1, inputs = 1;
    std::vector<float> values;
    std::vector<float> scales;  ///< one per output if the values are integers, else none
    std::vector<float> bias;    ///< one per output

    /// `order` lists the axes of `numbers` that are the filter's four.
    static Filter from(Numbers numbers, const Axes& order);
    [[nodiscard]] View view() const;
    /// The weights that a view of `view()` selects, with its first output's number.
    [[nodiscard]] Filter part(const View& selected, std::int64_t first_output = 0) const;
};

/// A node's window over one or two axes; one becomes the width.
Slides slides_of(const Node& node, const Shape& output);
/// `[N][C][H][W]` of a tensor with one or two axes after its channels.
Shape image_shape(const Shape& shape);

/// Stores the padding, so that the slides need none.
View store_padding(Builder& builder, const View& image, Slides& slides, float value);

/// Gives a DPU operator the filter's weights, and gives its input in the type that they have.
View load_filter(Builder& builder, const View& input, const Filter& filter, DpuOperator& work);

/// A convolution, a depthwise one or a pool with any window. A pool has no filter; an average is the
/// window's sum times `gain`.
View slide_window(Builder& builder, const View& image, DpuOperation operation, Slides slides,
                  const Filter* filter, float gain = 1);

}  // namespace vpu::compiler::lowering
