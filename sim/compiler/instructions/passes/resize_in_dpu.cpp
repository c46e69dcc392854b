#include "sim/compiler/instructions/optimisations.h"

namespace vpu::compiler::lowering {

const Pass resize_in_dpu_pass{
    "resize-in-dpu",
    "Enlarges bilinearly by a whole factor with a depthwise convolution over repeated pixels"};

View enlarge_bilinearly(Builder& builder, const View& image, std::int64_t down, std::int64_t across) {
    // A box as wide as a repeated pixel, centred on each output, weighs its two neighbours linearly.
    Slides slides;
    std::array<std::vector<float>, 2> taps;
    View bordered = builder.arrange(image, Layout::image(image.shape));
    for (int axis = 0; axis < 2; ++axis) {
        const std::int64_t factor = axis == 0 ? down : across;
        taps[axis].assign(factor | 1, 1);
        if (factor % 2 == 0) taps[axis].front() = taps[axis].back() = 0.5F;
        slides[axis] = {
            .kernel = factor | 1, .before = factor / 2 - factor, .outputs = image.shape[2 + axis] * factor};
        bordered = pad_with_own(builder, bordered, 2 + axis, 1, 1, "edge");
    }

    Filter filter{
        image.shape[1], slides[0].kernel, slides[1].kernel, 1, {}, {}, std::vector<float>(image.shape[1])};
    for (std::int64_t channel = 0; channel < filter.outputs; ++channel) {
        for (const float row : taps[0]) {
            for (const float column : taps[1])
                filter.values.push_back(row * column / static_cast<float>(down * across));
        }
    }
    return slide_window(builder, repeat_pixels(builder, bordered, down, across), DpuOperation::depthwise,
                        slides, &filter);
}

}  // namespace vpu::compiler::lowering
