#include <algorithm>

#include "sim/compiler/instructions/window.h"

namespace vpu::compiler::lowering {
namespace {

/// Neighbouring groups as one plain convolution, with zeros between them.
Filter bundle_of(const Filter& filter, std::int64_t outputs_per_group, std::int64_t first,
                 std::int64_t groups) {
    const std::int64_t first_output = first * outputs_per_group;
    const Filter narrow =
        filter.part(filter.view().sliced(0, first_output, groups * outputs_per_group), first_output);
    Filter wide = narrow;
    wide.inputs *= groups;
    wide.values.assign(volume(wide.view().shape), 0);
    for (std::int64_t group = 0; group < groups; ++group) {
        const auto rows = [&](const Filter& of) {
            return of.view().sliced(0, group * outputs_per_group, outputs_per_group);
        };
        copy_elements(narrow.values, rows(narrow), wide.values,
                      rows(wide).sliced(3, group * narrow.inputs, narrow.inputs));
    }
    return wide;
}

View convolve(Builder& builder, const View& image, const Slides& slides, const Filter& filter,
              std::int64_t groups) {
    if (groups == 1) return slide_window(builder, image, DpuOperation::convolution, slides, &filter);
    if (groups == filter.outputs && filter.inputs == 1)
        return slide_window(builder, image, DpuOperation::depthwise, slides, &filter);

    // A bundle has whole steps of output channels, and enough of them to be worth a task.
    constexpr int least_outputs = 64;
    const std::int64_t outputs = filter.outputs / groups;
    std::int64_t bundle = 1;
    while (bundle < groups && (bundle * outputs % channel_group != 0 || bundle * outputs < least_outputs))
        ++bundle;

    const View whole = builder.arrange(image, Layout::image(image.shape));
    std::vector<View> results;
    for (std::int64_t first = 0; first < groups; first += bundle) {
        const Filter part = bundle_of(filter, outputs, first, std::min(bundle, groups - first));
        results.push_back(slide_window(builder, whole.sliced(1, first * filter.inputs, part.inputs),
                                       DpuOperation::convolution, slides, &part));
    }
    return builder.join(results, 1);
}

void take_bias(Lowering& lowering, const Node& node, Filter& filter) {
    if (node.has(2)) filter.bias = lowering.reals(node, 2);
}

View input_image(Lowering& lowering, const Node& node) {
    return lowering.reshape(lowering.operand(node, 0), image_shape(lowering.input(node, 0).shape));
}

/// For each frame of the result, an image with the frames of its window side by side in each group's
/// channels.
View stack_frames(Builder& builder, View clips, const Slide& time, std::int64_t groups) {
    clips = builder.arrange(clips, Layout::pixels(clips.shape, 1));
    clips = pad(builder, clips, {0, 0, time.before, 0, 0}, {0, 0, time.after(clips.shape[2]), 0, 0}, 0);
    const Shape &shape = clips.shape, &strides = clips.strides;
    const std::int64_t channels = shape[1] / groups;
    const View windows{clips.tensor,
                       clips.offset,
                       {shape[0], time.outputs, groups, time.kernel, channels, shape[3], shape[4]},
                       {strides[0], strides[2] * time.stride, strides[1] * channels,
                        strides[2] * time.dilation, strides[1], strides[3], strides[4]}};
    return builder.reshape(windows, {shape[0] * time.outputs, time.kernel * shape[1], shape[3], shape[4]});
}

/// The DPU slides over two axes, so the third goes into the channels.
void convolve_clips(Lowering& lowering, const Node& node, Numbers weights) {
    const Shape &result = lowering.output(node).shape, kernel = weights.shape;
    const std::vector<Slide> slides = all_slides_of(node, result);
    const auto groups = node.number("group", 1);
    const View clips = lowering.operand(node, 0);
    const Shape& shape = clips.shape;
    const auto is_pointwise = [&](int axis) {
        return slides[axis].kernel == 1 && slides[axis].stride == 1 &&
               slides[axis].outputs == shape[2 + axis];
    };
    weights.shape = {kernel[0], kernel[1], kernel[2], kernel[3] * kernel[4]};
    if (is_pointwise(1) && is_pointwise(2)) {
        Filter filter = Filter::from(std::move(weights), {0, 2, 3, 1});
        take_bias(lowering, node, filter);
        const View image = lowering.reshape(clips, {shape[0], shape[1], shape[2], shape[3] * shape[4]});
        return lowering.define(
            node, convolve(lowering, image, {slides[0], Slide{.outputs = image.shape[3]}}, filter, groups));
    }
    Filter filter = Filter::from(std::move(weights), {0, 3, 2, 1});
    filter.height = kernel[3];
    filter.width = kernel[4];
    filter.inputs = kernel[2] * kernel[1];
    take_bias(lowering, node, filter);
    const View frames = convolve(lowering, stack_frames(lowering, clips, slides[0], groups),
                                 {slides[1], slides[2]}, filter, groups);
    lowering.define(node, lowering.reshape(frames, {result[0], result[2], result[1], result[3], result[4]})
                              .transposed({0, 2, 1, 3, 4}));
}

void lower_convolution(Lowering& lowering, const Node& node) {
    Numbers weights = lowering.numbers(node, 1);
    if (weights.axis != 0) weights.apply_scales();
    if (weights.shape.size() == 5) return convolve_clips(lowering, node, std::move(weights));
    const Slides slides = slides_of(node, lowering.output(node).shape);
    weights.shape = image_shape(weights.shape);
    Filter filter = Filter::from(std::move(weights), {0, 2, 3, 1});
    take_bias(lowering, node, filter);
    lowering.define(node,
                    convolve(lowering, input_image(lowering, node), slides, filter, node.number("group", 1)));
}

/// From `[group and input][output][y][x]`, mirrored.
Filter mirrored_filter(Numbers weights, std::int64_t groups) {
    const Shape shape = image_shape(weights.shape);
    if (weights.scales.size() > 1 && (groups > 1 || weights.axis != 1)) weights.apply_scales();
    const Shape split{groups, shape[0] / groups, shape[1], shape[2], shape[3]};
    const View source = dense_view(split)
                            .sliced(3, shape[2] - 1, shape[2], -1)
                            .sliced(4, shape[3] - 1, shape[3], -1)
                            .transposed({0, 2, 3, 4, 1});
    return Filter::from({{groups * shape[1], shape[2], shape[3], split[1]},
                         elements_in(weights.values, source),
                         weights.scales},
                        {0, 1, 2, 3});
}

/// If the windows neither overlap nor leave gaps, each pixel gives a block: a 1x1 convolution and a move.
View convolve_to_blocks(Builder& builder, const View& image, const Filter& mirrored) {
    const std::int64_t height = mirrored.height, width = mirrored.width, channels = mirrored.outputs;
    Filter flat{height * width * channels, 1, 1, mirrored.inputs, {}, {}, {}};
    for (std::int64_t tap = height * width; tap-- > 0;) {
        const Filter part =
            mirrored.part(mirrored.view().sliced(1, tap / width, 1).sliced(2, tap % width, 1));
        for (const auto list : {&Filter::values, &Filter::scales, &Filter::bias})
            (flat.*list).insert((flat.*list).end(), (part.*list).begin(), (part.*list).end());
    }
    const Shape& shape = image.shape;
    const View blocks =
        convolve(builder, image, {Slide{.outputs = shape[2]}, Slide{.outputs = shape[3]}}, flat, 1);
    return builder.reshape(blocks, {shape[0], height, width, channels, shape[2], shape[3]})
        .transposed({0, 3, 4, 1, 5, 2});
}

/// Spreads the pixels out with zeros between them, and convolves those.
void lower_transposed_convolution(Lowering& lowering, const Node& node) {
    Slides slides = slides_of(node, lowering.output(node).shape);
    const auto groups = node.number("group", 1);
    Filter filter = mirrored_filter(lowering.numbers(node, 1), groups);
    take_bias(lowering, node, filter);

    View image = input_image(lowering, node);
    image = lowering.arrange(image, Layout::image(image.shape));
    const auto tiles = [&](int axis) {
        const Slide& slide = slides[axis];
        return slide.kernel == slide.stride && slide.dilation == 1 && slide.before == 0 &&
               slide.outputs == image.shape[2 + axis] * slide.stride;
    };
    if (groups == 1 && tiles(0) && tiles(1))
        return lowering.define(node, convolve_to_blocks(lowering, image, filter));

    Shape shape = image.shape, first(2);
    for (int axis = 0; axis < 2; ++axis) {
        const Slide& slide = slides[axis];
        first[axis] = std::max<std::int64_t>(slide.reach() - 1 - slide.before, 0);
        shape[2 + axis] = std::max(first[axis] + (image.shape[2 + axis] - 1) * slide.stride + 1,
                                   slide.outputs + slide.reach() - 1);
    }
    const View spread = lowering.allocate(Layout::image(shape), lowering.format(image));
    lowering.tensor(spread).starts_filled = true;
    View places = spread;
    for (int axis = 0; axis < 2; ++axis) {
        Slide& slide = slides[axis];
        places = places.sliced(2 + axis, first[axis], image.shape[2 + axis], slide.stride);
        slide.before = slide.reach() - 1 - slide.before - first[axis];
        slide.stride = 1;
    }
    lowering.copy(image, places);
    lowering.define(node, convolve(lowering, spread, slides, filter, groups));
}

}  // namespace

const Operators convolution_operators{
    {"Conv", lower_convolution},
    {"ConvTranspose", lower_transposed_convolution},
};

}  // namespace vpu::compiler::lowering
