#include <algorithm>

#include "sim/compiler/instructions/optimisations.h"

namespace vpu::compiler::lowering {

namespace {

/// Elements of an axis, each of which is written several times from `place` on.
struct Run {
    std::int64_t first = 0, count = 0, copies = 0, place = 0;
};

/// Those at the ends are repeated for half a window more.
std::vector<Run> runs_of(std::int64_t size, std::int64_t factor) {
    const std::int64_t border = factor / 2;
    if (border == 0) return {{0, size, 1, 0}};
    return {{0, 1, border, 0}, {0, size, factor, border}, {size - 1, 1, border, border + size * factor}};
}

}  // namespace

const Pass resize_in_dpu_pass{"resize-in-dpu",
                              "Resizes bilinearly with convolutions instead of on the SHAVEs"};

View blend_neighbours(Builder& builder, const View& view, std::span<const float> places) {
    const std::int64_t size = view.shape.back(), count = std::ssize(places);
    Filter filter{count, 1, 1, size, std::vector<float>(count * size), {}, std::vector<float>(count)};
    for (std::int64_t i = 0; i < count; ++i) {
        const float place = std::clamp<float>(places[i], 0, static_cast<float>(size - 1));
        const auto before = static_cast<std::int64_t>(place);
        const float beyond = place - static_cast<float>(before);
        filter.values[i * size + before] = 1 - beyond;
        if (beyond > 0) filter.values[i * size + before + 1] = beyond;
    }
    return convolve_rows(builder, view, filter);
}

View enlarge_bilinearly(Builder& builder, const View& image, std::int64_t down, std::int64_t across) {
    // A box as wide as a repeated pixel, centred on each output, weighs its two neighbours linearly.
    Slides slides;
    std::array<std::vector<float>, 2> taps;
    Shape shape = image.shape;
    for (int axis = 0; axis < 2; ++axis) {
        const std::int64_t factor = axis == 0 ? down : across;
        taps[axis].assign(factor | 1, 1);
        if (factor % 2 == 0) taps[axis].front() = taps[axis].back() = 0.5F;
        slides[axis] = {.kernel = factor | 1, .outputs = image.shape[2 + axis] * factor};
        shape[2 + axis] = slides[axis].outputs + slides[axis].kernel - 1;
    }

    const View source = builder.arrange(image, Layout::image(image.shape));
    const View repeated = builder.allocate_filled(Layout::image(shape), builder.format(source));
    for (const Run& rows : runs_of(image.shape[2], down)) {
        for (const Run& columns : runs_of(image.shape[3], across)) {
            const View from =
                source.sliced(2, rows.first, rows.count).sliced(3, columns.first, columns.count);
            const View spread = from.repeated(4, columns.copies).repeated(3, rows.copies);
            const View to = repeated.sliced(2, rows.place, rows.count * rows.copies)
                                .sliced(3, columns.place, columns.count * columns.copies);
            builder.copy(spread, builder.reshape(to, spread.shape));
        }
    }

    Filter filter{
        image.shape[1], slides[0].kernel, slides[1].kernel, 1, {}, {}, std::vector<float>(image.shape[1])};
    for (std::int64_t channel = 0; channel < filter.outputs; ++channel) {
        for (const float row : taps[0]) {
            for (const float column : taps[1])
                filter.values.push_back(row * column / static_cast<float>(down * across));
        }
    }
    return slide_window(builder, repeated, DpuOperation::depthwise, slides, &filter);
}

}  // namespace vpu::compiler::lowering
