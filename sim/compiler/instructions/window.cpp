#include "sim/compiler/instructions/window.h"

#include <algorithm>

#include "models/support/error.h"
#include "models/values/float16.h"
#include "sim/compiler/instructions/optimisations.h"

namespace vpu::compiler::lowering {
namespace {

float neutral_value(DpuOperation operation) { return operation == DpuOperation::max_pool ? -max_f16 : 0; }

/// One image, and a window that the DPU has.
View slide_in_dpu(Builder& builder, View image, DpuOperation operation, Slides slides, const Filter* filter,
                  float gain) {
    if (operation == DpuOperation::convolution && filter->inputs > max_summed_channels) {
        return sum_in_parts(builder, filter->inputs, [&](std::int64_t first, std::int64_t count) {
            const Filter part = filter->for_inputs(first, count);
            return slide_in_dpu(builder, image.sliced(1, first, count), operation, slides, &part, gain);
        });
    }
    const auto overhangs = [&](int axis) {
        const Slide& slide = slides[axis];
        return slide.before < 0 ||
               std::max(slide.before, slide.after(image.shape[2 + axis])) > slide.kernel / 2;
    };
    if (overhangs(0) || overhangs(1)) image = store_padding(builder, image, slides, neutral_value(operation));

    const auto& [down, across] = slides;
    const auto after = [&](int axis) {
        return static_cast<int>(std::max<std::int64_t>(slides[axis].after(image.shape[2 + axis]), 0));
    };
    DpuOperator work;
    work.operation = operation;
    work.window = {static_cast<int>(across.kernel), static_cast<int>(down.kernel),
                   static_cast<int>(across.stride), static_cast<int>(down.stride)};
    work.padding = {static_cast<int>(down.before), after(0), static_cast<int>(across.before), after(1)};
    work.channels = static_cast<int>(image.shape[1]);

    image = builder.arrange(image, Layout::image(image.shape));
    Format result;
    if (filter != nullptr) {
        image = load_filter(builder, image, *filter, work);
    } else {
        if (!stays_quantised(builder, image)) image = builder.to_half(image);
        work.post.scale = {static_cast<float>(gain * builder.format(image).scale)};
        if (operation == DpuOperation::max_pool) result = builder.format(image);
    }
    View output = builder.allocate(Layout::image({1, work.channels, down.outputs, across.outputs}), result);
    builder.emit({image.tensor}, output.tensor, std::move(work));
    return output;
}

/// Copies each window into the channels of a pixel, which leaves a 1x1 convolution.
View convolve_patches(Builder& builder, View image, Slides slides, const Filter& filter) {
    image = store_padding(builder, image, slides, 0);
    const auto& [down, across] = slides;
    const std::int64_t row = image.strides[2], column = image.strides[3];
    View patches{image.tensor,
                 image.offset,
                 {down.outputs, across.outputs, down.kernel, across.kernel, filter.inputs},
                 {row * down.stride, column * across.stride, row * down.dilation, column * across.dilation,
                  image.strides[1]}};
    View weights = filter.view();
    if (image.inner_axis() == 3) {  // planes are copied along their rows
        patches = patches.transposed({0, 1, 4, 2, 3});
        weights = weights.transposed({0, 3, 1, 2});
    }
    Filter flat = filter.part(weights);
    flat.inputs = filter.height * filter.width * filter.inputs;
    flat.height = flat.width = 1;

    const Format format = builder.format(image);
    const View pixels = builder.allocate(Layout::image({1, flat.inputs, down.outputs, across.outputs}),
                                         format.type == DataType::f32 ? Format{} : format);
    builder.tensor(pixels).starts_filled = flat.inputs % channel_group != 0;
    builder.copy(patches, builder.reshape(pixels.transposed({0, 2, 3, 1}), patches.shape));
    return slide_in_dpu(builder, pixels, DpuOperation::convolution,
                        {Slide{.outputs = down.outputs}, Slide{.outputs = across.outputs}}, &flat, 1);
}

/// Cuts the window into pieces that the DPU has, and combines their results.
View slide_in_pieces(Builder& builder, View image, DpuOperation operation, Slides slides,
                     const Filter* filter, float gain) {
    image = store_padding(builder, builder.arrange(image, Layout::image(image.shape)), slides,
                          neutral_value(operation));
    const auto step = [](const Slide& slide) {
        return slide.dilation == 1 && slide.stride <= max_stride ? max_kernel : 1;
    };
    std::optional<View> total;
    for (std::int64_t y = 0; y < slides[0].kernel; y += step(slides[0])) {
        for (std::int64_t x = 0; x < slides[1].kernel; x += step(slides[1])) {
            View part = image;
            Slides piece;
            for (int axis = 0; axis < 2; ++axis) {
                const Slide& whole = slides[axis];
                const std::int64_t first = axis == 0 ? y : x;
                const std::int64_t kernel = std::min<std::int64_t>(step(whole), whole.kernel - first);
                piece[axis] = {kernel, kernel == 1 ? 1 : whole.stride, 1, 0, whole.outputs};
                part = part.sliced(2 + axis, first * whole.dilation,
                                   (whole.outputs - 1) * piece[axis].stride + kernel,
                                   whole.stride / piece[axis].stride);
            }
            Filter taps;
            if (filter != nullptr) {
                taps =
                    filter->part(filter->view().sliced(1, y, piece[0].kernel).sliced(2, x, piece[1].kernel));
                if (total) std::ranges::fill(taps.bias, 0);
            }
            const View result =
                slide_in_dpu(builder, part, operation, piece, filter != nullptr ? &taps : nullptr, gain);
            if (!total) {
                total = result;
            } else if (operation == DpuOperation::max_pool) {
                total = map_elements(builder, "eltwise_max", {*total, result});
            } else {
                total = add(builder, *total, result);
            }
        }
    }
    return total.value();
}

/// A dilated filter as a plain one with zeros between its taps.
Filter with_holes(const Filter& filter, Slides& slides) {
    Filter wide = filter;
    wide.height = slides[0].reach();
    wide.width = slides[1].reach();
    wide.values.assign(volume(wide.view().shape), 0);
    const View taps = wide.view()
                          .sliced(1, 0, filter.height, slides[0].dilation)
                          .sliced(2, 0, filter.width, slides[1].dilation);
    copy_elements(filter.values, filter.view(), wide.values, taps);
    for (Slide& slide : slides) slide = {slide.reach(), slide.stride, 1, slide.before, slide.outputs};
    return wide;
}

}  // namespace

Shape image_shape(const Shape& shape) {
    if (shape.size() == 3) return {shape[0], shape[1], 1, shape[2]};
    if (shape.size() != 4) refuse("only windows over one or two axes are supported");
    return shape;
}

Slides slides_of(const Node& node, const Shape& output) {
    const std::vector<Slide> all = all_slides_of(node, output);
    if (all.size() > 2) refuse("windows over {} axes are not supported", all.size());
    return {all.size() == 2 ? all.front() : Slide{}, all.back()};
}

std::vector<Slide> all_slides_of(const Node& node, const Shape& output) {
    const std::size_t axes = output.size() - 2;
    const auto list = [&](std::string_view key, std::int64_t usual) {
        return node.attribute(key, Shape(axes, usual));
    };
    const Shape kernel = list("kernel_shape", 1), strides = list("strides", 1),
                dilations = list("dilations", 1), pads = list("pads", 0);
    std::vector<Slide> slides(axes);
    for (std::size_t i = 0; i < axes; ++i)
        slides[i] = {kernel[i], strides[i], dilations[i], pads[i], output[2 + i]};
    return slides;
}

View store_padding(Builder& builder, const View& image, Slides& slides, float value) {
    View padded = pad(builder, image, {0, 0, slides[0].before, slides[1].before},
                      {0, 0, slides[0].after(image.shape[2]), slides[1].after(image.shape[3])}, value);
    slides[0].before = slides[1].before = 0;
    return padded;
}

View sum_in_parts(Builder& builder, std::int64_t channels,
                  const std::function<View(std::int64_t, std::int64_t)>& product) {
    const std::int64_t step = padded_channels(divide_up(channels, divide_up(channels, max_summed_channels)));
    View total = product(0, std::min(step, channels));
    for (std::int64_t first = step; first < channels; first += step)
        total = add(builder, total, product(first, std::min(step, channels - first)));
    return total;
}

View slide_window(Builder& builder, View image, DpuOperation operation, Slides slides, const Filter* filter,
                  float gain) {
    if (image.shape[0] > 1) {
        std::vector<View> results;
        for (std::int64_t i = 0; i < image.shape[0]; ++i)
            results.push_back(slide_window(builder, image.sliced(0, i, 1), operation, slides, filter, gain));
        return builder.join(results, 0);
    }
    for (int axis = 2; Slide & slide : slides) {
        if (slide.kernel == 1) slide.dilation = 1;
        if (slide.outputs == 1) {
            // Without its stride, the window would have room for more outputs in what it does not read.
            slide.stride = 1;
            image = image.sliced(
                axis, 0, std::clamp<std::int64_t>(slide.reach() - slide.before, 1, image.shape[axis]));
        }
        ++axis;
    }
    if (std::ranges::all_of(slides, &Slide::fits_dpu))
        return slide_in_dpu(builder, image, operation, slides, filter, gain);
    // The DPU skips most of the holes, and the more outputs share a copy of each window, the less that costs.
    constexpr int most_reach_per_tap = 3, most_outputs_with_holes = 128;
    const std::int64_t taps_with_holes = slides[0].reach() * slides[1].reach();
    const bool copies_windows = operation == DpuOperation::convolution &&
                                (filter->outputs > most_outputs_with_holes ||
                                 taps_with_holes * image.shape[1] > max_summed_channels ||
                                 taps_with_holes > most_reach_per_tap * filter->height * filter->width);
    if (filter != nullptr && !copies_windows && std::ranges::all_of(slides, [](const Slide& slide) {
            return slide.reach() <= max_kernel && slide.stride <= max_stride;
        })) {
        const Filter wide = with_holes(*filter, slides);
        return slide_in_dpu(builder, image, operation, slides, &wide, gain);
    }
    if (operation == DpuOperation::convolution) return convolve_patches(builder, image, slides, *filter);
    return slide_in_pieces(builder, image, operation, slides, filter, gain);
}

}  // namespace vpu::compiler::lowering
