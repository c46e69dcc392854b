#pragma once

#include <array>

#include "sim/compiler/instructions/filter.h"

namespace vpu::compiler::lowering {

constexpr int max_kernel = 11, max_stride = 8;
/// A longer sum over channels is cut into parts that are added.
constexpr std::int64_t max_summed_channels = 8192;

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

/// A node's window over one or two axes; one becomes the width.
Slides slides_of(const Node& node, const Shape& output);
/// A node's window along each of its axes, however many.
std::vector<Slide> all_slides_of(const Node& node, const Shape& output);
/// `[N][C][H][W]` of a tensor with one or two axes after its channels.
Shape image_shape(const Shape& shape);

/// Stores the padding, so that the slides need none.
View store_padding(Builder& builder, const View& image, Slides& slides, float value);

/// Adds what `product(first, count)` gives for each part of a long sum.
View sum_in_parts(Builder& builder, std::int64_t channels,
                  const std::function<View(std::int64_t, std::int64_t)>& product);

/// A convolution, a depthwise one or a pool with any window. A pool has no filter; an average is the
/// window's sum times `gain`.
View slide_window(Builder& builder, View image, DpuOperation operation, Slides slides, const Filter* filter,
                  float gain = 1);

}  // namespace vpu::compiler::lowering
