#include <algorithm>

#include "sim/compiler/instructions/window.h"

namespace vpu::compiler::lowering {
namespace {

/// For each output, the window's taps over those of them that lie in the image.
std::vector<float> border_factors(const Slide& slide, std::int64_t size) {
    std::vector<float> factors;
    for (std::int64_t output = 0; output < slide.outputs; ++output) {
        int inside = 0;
        for (std::int64_t tap = 0; tap < slide.kernel; ++tap) {
            const std::int64_t place = output * slide.stride - slide.before + tap * slide.dilation;
            if (place >= 0 && place < size) ++inside;
        }
        factors.push_back(static_cast<float>(slide.kernel) / static_cast<float>(std::max(inside, 1)));
    }
    return factors;
}

View pool_average(Builder& builder, const View& image, const Slides& slides, const Node& node) {
    View result = slide_window(builder, image, DpuOperation::average_pool, slides, nullptr,
                               1 / static_cast<float>(slides[0].kernel * slides[1].kernel));
    if (node.number("count_include_pad", 0) == 0) {
        std::vector<float> factors;
        const std::vector<float> across = border_factors(slides[1], image.shape[3]);
        for (const float row : border_factors(slides[0], image.shape[2])) {
            for (const float column : across) factors.push_back(row * column);
        }
        if (std::ranges::max(factors) > 1)
            result =
                map_elements(builder, "eltwise_mul",
                             {result, builder.constant({slides[0].outputs, slides[1].outputs}, factors)});
    }
    return result;
}

View pool_maximum(Builder& builder, const View& image, const Slides& slides, const Node& /*node*/) {
    return slide_window(builder, image, DpuOperation::max_pool, slides, nullptr);
}

/// Over three axes, it pools each frame and then along time.
template <View (*pool)(Builder&, const View&, const Slides&, const Node&)>
void lower_pool(Lowering& lowering, const Node& node) {
    const View input = lowering.operand(node, 0);
    const Shape &shape = input.shape, &result = lowering.output(node).shape;
    if (input.rank() != 5) {
        const Slides slides = slides_of(node, result);
        return lowering.define(node,
                               pool(lowering, lowering.reshape(input, image_shape(shape)), slides, node));
    }
    const std::vector<Slide> slides = all_slides_of(node, result);
    const std::int64_t pixels = result[3] * result[4];
    View view = lowering.reshape(input.transposed({0, 2, 1, 3, 4}),
                                 {shape[0] * shape[2], shape[1], shape[3], shape[4]});
    view = pool(lowering, view, {slides[1], slides[2]}, node);
    view = lowering.reshape(view, {shape[0], shape[2], shape[1], pixels}).transposed({0, 2, 1, 3});
    lowering.define(node, pool(lowering, view, {slides[0], Slide{.outputs = pixels}}, node));
}

template <DpuOperation operation>
void lower_global_pool(Lowering& lowering, const Node& node) {
    const View input = lowering.operand(node, 0);
    const Shape& shape = input.shape;
    const Shape image{shape[0], shape[1], volume(shape) / (shape[0] * shape[1] * shape.back()), shape.back()};
    lowering.define(node, pool_globally(lowering, lowering.reshape(input, image), operation));
}

/// The largest window that tiles an axis with no more padding than the DPU has.
Slide tiling_slide(std::int64_t size) {
    if (size <= max_kernel) return {.kernel = size};
    std::int64_t kernel = max_stride;
    while (align_up(size, kernel) - size > kernel / 2) --kernel;
    return {.kernel = kernel, .stride = kernel, .outputs = divide_up(size, kernel)};
}

}  // namespace

View pool_globally(Builder& builder, const View& view, DpuOperation operation, std::array<bool, 2> pooled,
                   bool sums) {
    // Only the last stage turns the mean into a sum, since partial sums could overflow where the whole does
    // not.
    const auto count = static_cast<float>((pooled[0] ? view.shape[2] : 1) * (pooled[1] ? view.shape[3] : 1));
    for (View image = view;;) {
        Slides slides;
        for (int axis = 0; axis < 2; ++axis)
            slides[axis] =
                pooled[axis] ? tiling_slide(image.shape[2 + axis]) : Slide{.outputs = image.shape[2 + axis]};
        if (slides[0].kernel * slides[1].kernel == 1) return image;
        const float gain = static_cast<float>(slides[0].outputs * slides[1].outputs) /
                           static_cast<float>(image.shape[2] * image.shape[3]);
        const bool is_last = (!pooled[0] || slides[0].outputs == 1) && (!pooled[1] || slides[1].outputs == 1);
        image = slide_window(builder, image, operation, slides, nullptr,
                             operation == DpuOperation::max_pool ? 1
                             : sums && is_last                   ? gain * count
                                                                 : gain);
    }
}

const Operators pool_operators{
    {"AveragePool", lower_pool<pool_average>},
    {"GlobalAveragePool", lower_global_pool<DpuOperation::average_pool>},
    {"GlobalMaxPool", lower_global_pool<DpuOperation::max_pool>},
    {"MaxPool", lower_pool<pool_maximum>},
};

}  // namespace vpu::compiler::lowering
