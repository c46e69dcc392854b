#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/isa/kernel_attributes.h"
#include "models/support/error.h"
#include "sim/compiler/instructions/optimisations.h"

// Gather and Resize.
namespace vpu::compiler::lowering {
namespace {

using Interpolation = kernels::InterpolateAttributes;

/// Each run of evenly rising indices is one slice.
View gather_constant(Builder& builder, const View& data, int axis, Shape indices) {
    for (std::int64_t& index : indices) index += index < 0 ? data.shape[axis] : 0;
    std::vector<View> runs;
    for (std::size_t first = 0, end = 1; first < indices.size(); first = end++) {
        const std::int64_t step =
            end < indices.size() ? std::max<std::int64_t>(indices[end] - indices[first], 0) : 1;
        while (end < indices.size() && indices[end] - indices[end - 1] == step) ++end;
        runs.push_back(data.sliced(axis, indices[first], static_cast<std::int64_t>(end - first), step));
    }
    if (runs.empty()) refuse("it has no indices");
    return builder.join(runs, axis);
}

/// The kernel needs all of the gathered axis in CMX, so a wide table is cut into strips, one to a row.
View gather_computed(Builder& builder, const View& data, int axis, const View& indices) {
    constexpr std::int64_t strip_elements = 1 << 15;
    const std::int64_t outer = volume({data.shape.begin(), data.shape.begin() + axis}),
                       size = data.shape[axis];
    const std::int64_t inner = volume(data.shape) / outer / size, count = volume(indices.shape);
    std::int64_t width = std::clamp<std::int64_t>(strip_elements / std::max(size, count), 1, inner);
    while (inner % width != 0) --width;
    const std::int64_t strips = inner / width;

    const auto packed = [](const Shape& shape) {
        Layout layout = Layout::block(shape);
        layout.pitch = static_cast<int>(shape[2]);
        return layout;
    };
    View table = builder.reshape(data, {outer, size, strips, width}).transposed({0, 2, 1, 3});
    table = builder.reshape(table, {outer * strips, size, width});
    table = builder.arrange(table, packed(table.shape));
    const View list = builder.arrange(builder.reshape(indices, {1, 1, count}), packed({1, 1, count}));
    const View found = builder.allocate(packed({outer * strips, count, width}), builder.format(table));
    // With a negative rank, the kernel refuses an index outside the table.
    const kernels::GatherAttributes along_rows{.axis = 1, .index_rank = -1};
    builder.emit({table.tensor, list.tensor}, found.tensor,
                 KernelCall{"gather", encoded(along_rows), KernelCall::Cut::rows});
    return builder.reshape(found, {outer, strips, count, width}).transposed({0, 2, 1, 3});
}

/// The DMA fetches just the entries that are asked for, from a table in DDR.
View look_up(Builder& builder, const View& data, const View& indices) {
    const std::int64_t size = data.shape[0], width = volume(data.shape) / size, count = volume(indices.shape);
    const auto in_rows = [](std::int64_t rows, std::int64_t length) {
        return Layout{{rows, length}, 1, {1, 0}, static_cast<int>(rows), 1, static_cast<int>(length)};
    };
    const TensorId table = builder.arrange(builder.reshape(data, {size, width}), in_rows(size, width)).tensor;
    const View list = builder.arrange(builder.reshape(indices, {count, 1}), in_rows(count, 1));
    const View places = builder.allocate(in_rows(count, 1), {DataType::i64});
    builder.emit({list.tensor}, places.tensor,
                 KernelCall{"resolve_indices", encoded(kernels::OneInteger{size}), KernelCall::Cut::rows});
    const Layout layout =
        width % channel_group == 0 ? Layout::pixels({count, width}, 1) : in_rows(count, width);
    View found = builder.allocate_filled(layout, builder.format(data));
    builder.emit({table, places.tensor}, found.tensor, Lookup{});
    return found;
}

void lower_gather(Lowering& lowering, const Node& node) {
    lowering.define(node, gather(lowering, node, 0, 1, node.number("axis", 0)));
}

/// The position of a string attribute among `choices`, of which the first is its default.
template <typename Choice>
Choice choice_of(const Node& node, std::string_view key, std::initializer_list<std::string_view> choices) {
    const std::string given = node.attribute(key, std::string(*choices.begin()));
    const auto* found = std::ranges::find(choices, given);
    if (found == choices.end()) refuse("the {} {} is not supported", key, given);
    return static_cast<Choice>(found - choices.begin());
}

Interpolation interpolation_of(const Node& node) {
    if (node.number("antialias", 0) != 0 || node.number("exclude_outside", 0) != 0)
        refuse("antialias and exclude_outside are not supported");
    constexpr std::array modes{Interpolation::Mode::nearest, Interpolation::Mode::linear_onnx,
                               Interpolation::Mode::cubic};
    Interpolation result;
    result.mode = modes.at(choice_of<std::size_t>(node, "mode", {"nearest", "linear", "cubic"}));
    result.coordinates = choice_of<Interpolation::Coordinates>(
        node, "coordinate_transformation_mode",
        {"half_pixel", "pytorch_half_pixel", "asymmetric", "tf_half_pixel_for_nn", "align_corners"});
    result.rounding = choice_of<Interpolation::Rounding>(
        node, "nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil", "simple"});
    result.cubic_coefficient = node.attribute("cubic_coeff_a", -0.75F);
    return result;
}

/// Whether a whole scale makes it repeat each pixel.
bool repeats_pixels(const Interpolation& resize) {
    using enum Interpolation::Coordinates;
    using enum Interpolation::Rounding;
    if (resize.mode != Interpolation::Mode::nearest) return false;
    if (resize.coordinates == half_pixel || resize.coordinates == pytorch_half_pixel)
        return resize.rounding <= ties_up;
    return resize.coordinates != align_corners && (resize.rounding == down || resize.rounding == simple);
}

/// Where each of `count` results lies along an axis of `size` elements.
std::vector<float> places_of(const Interpolation& resize, float scale, std::int64_t size,
                             std::int64_t count) {
    using enum Interpolation::Coordinates;
    const auto place_of = [&](float index) -> float {
        if (resize.coordinates == asymmetric) return index / scale;
        if (resize.coordinates == tf_half_pixel) return (index + 0.5F) / scale;
        if (count == 1 && resize.coordinates != half_pixel) return 0;
        if (resize.coordinates == align_corners)
            return index * static_cast<float>(size - 1) / static_cast<float>(count - 1);
        return (index + 0.5F) / scale - 0.5F;
    };
    std::vector<float> places(count);
    for (std::int64_t index = 0; index < count; ++index) places[index] = place_of(static_cast<float>(index));
    return places;
}

View interpolate_planes(Builder& builder, const View& planes, Interpolation resize, std::int64_t height,
                        std::int64_t width) {
    // The kernel takes whole planes. Large ones are resized as rows, and then as columns.
    constexpr std::int64_t max_plane_elements = 1 << 15;
    const Shape& shape = planes.shape;
    if (std::max(height, shape[1]) > 1 &&
        std::max(height * width, shape[1] * shape[2]) > max_plane_elements) {
        View view = planes;
        for (const auto& [size, scale] : {std::pair(width, resize.scales[1]), {height, resize.scales[0]}}) {
            resize.scales = {1, scale};
            const View rows = interpolate_planes(
                builder, builder.reshape(view, {shape[0] * view.shape[1], 1, view.shape[2]}), resize, 1,
                size);
            view = builder.reshape(rows, {shape[0], view.shape[1], size}).transposed({0, 2, 1});
        }
        return view;
    }
    resize.whole_input = {shape[2], shape[1], shape[0], 1};
    resize.whole_output = {width, height, shape[0], 1};
    resize.axes = {2, 3};
    resize.input_offset = resize.output_offset = {0, 0, 0, 0};
    const View input = builder.arrange(planes, Layout::block(shape));
    View result = builder.allocate_filled(Layout::block({shape[0], height, width}));
    builder.emit({input.tensor}, result.tensor,
                 KernelCall{"interpolate", encoded(resize), KernelCall::Cut::rows});
    return result;
}

void lower_resize(Lowering& lowering, const Node& node) {
    Interpolation resize = interpolation_of(node);
    View view = lowering.operand(node, 0);
    const Shape& wanted = lowering.output(node).shape;
    const int rank = view.rank();
    if (rank < 2 || !std::equal(wanted.begin(), wanted.end() - 2, view.shape.begin()))
        refuse("only the last two axes can be resized");
    const std::int64_t height = view.shape[rank - 2], width = view.shape[rank - 1];
    const std::int64_t new_height = wanted[rank - 2], new_width = wanted[rank - 1];

    resize.uses_scales = 1;
    resize.scales = {static_cast<float>(new_height) / static_cast<float>(height),
                     static_cast<float>(new_width) / static_cast<float>(width)};
    if (node.has(2)) {
        const std::vector<float> scales = lowering.reals(node, 2);
        for (int axis = 0; axis < rank; ++axis) {
            if (scales[axis] != 1 && wanted[axis] == view.shape[axis] && wanted[axis] > 1)
                refuse("its scale of {} leaves an axis as long as it is", scales[axis]);
        }
        resize.scales = {scales[rank - 2], scales[rank - 1]};
    }

    if (resize.coordinates == Interpolation::Coordinates::tf_half_pixel &&
        std::ranges::count(resize.scales, 1) > 0)
        refuse("runtimes differ in whether tf_half_pixel_for_nn shifts an axis that keeps its size");
    if (!is_float(lowering.output(node).type) && resize.mode != Interpolation::Mode::nearest)
        refuse("it would interpolate integers in fp16, which rounds them otherwise");
    const bool whole =
        std::ranges::all_of(resize.scales, [](float scale) { return scale == std::floor(scale); });
    // A window over repeated pixels grows with the factor. A matrix grows with the axis, and leaves planes.
    constexpr int largest_repeated_factor = 3, longest_blended_axis = 2048;
    const bool in_dpu = lowering.runs(resize_in_dpu_pass) && resize.mode == Interpolation::Mode::linear_onnx;
    if (whole && repeats_pixels(resize)) {
        if (rank == 4 && view.shape[1] >= channel_group / 2 && is_float(lowering.output(node).type) &&
            !lowering.in_fp32)
            view = lowering.arrange(view, Layout::image(view.shape));
        view = repeat_pixels(lowering, view, new_height / height, new_width / width);
    } else if (in_dpu && whole && lowering.feeds_window && rank == 4 && view.shape[1] >= channel_group / 2 &&
               std::ranges::max(resize.scales) <= largest_repeated_factor &&
               resize.coordinates <= Interpolation::Coordinates::pytorch_half_pixel) {
        view = enlarge_bilinearly(lowering, view, new_height / height, new_width / width);
    } else if (in_dpu && std::max(height, width) <= longest_blended_axis &&
               std::max(new_height, new_width) <= max_summed_channels) {
        Axes swapped(rank);
        std::iota(swapped.begin(), swapped.end(), 0);
        std::swap(swapped[rank - 2], swapped[rank - 1]);
        for (int axis = 0; axis < 2; ++axis) {
            view = view.transposed(swapped);
            const std::int64_t size = view.shape.back(), count = wanted[rank - 2 + axis];
            if (count != size)
                view = blend_neighbours(lowering, view, places_of(resize, resize.scales[axis], size, count));
        }
    } else {
        view = lowering.reshape(lowering.to_half(view), {volume(view.shape) / height / width, height, width});
        view = interpolate_planes(lowering, view, resize, new_height, new_width);
    }
    lowering.define(node, view);
}

}  // namespace

const Pass gather_in_dma_pass{
    "gather-in-dma", "Fetches the rows of an embedding with the DMA, instead of loading the whole table"};

View gather(Lowering& lowering, const Node& node, std::size_t data, std::size_t indices, std::int64_t axis) {
    const View table = lowering.stored(node, data);
    const int along = axis_in(axis, table.rank());
    if (lowering.input(node, indices).constant)
        return gather_constant(lowering, table, along, lowering.integers(node, indices));
    const View list = lowering.operand(node, indices);
    // The kernel is faster only on a table that has few entries, and short ones.
    const bool is_embedding =
        along == 0 && lowering.is_constant(table) && lowering.format(table).type != DataType::f32 &&
        std::max(volume(table.shape) / table.shape[0], table.shape[0] / volume(list.shape)) >= channel_group;
    return is_embedding && lowering.runs(gather_in_dma_pass) ? look_up(lowering, table, list)
                                                             : gather_computed(lowering, table, along, list);
}

View repeat_pixels(Builder& builder, const View& view, std::int64_t down, std::int64_t across) {
    const View repeated = view.repeated(view.rank(), across).repeated(view.rank() - 1, down);
    Shape shape = view.shape;
    shape[shape.size() - 2] *= down;
    shape.back() *= across;
    return builder.reshape(repeated, shape);
}

const Operators sampling_operators{{"Gather", lower_gather}, {"Resize", lower_resize}};

}  // namespace vpu::compiler::lowering
