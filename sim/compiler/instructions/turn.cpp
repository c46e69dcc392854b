#include <algorithm>
#include <numeric>

#include "models/isa/kernel_attributes.h"
#include "sim/compiler/instructions/optimisations.h"

namespace vpu::compiler::lowering {
namespace {

/// What changes which axis is innermost.
enum class Turner : std::uint8_t { dma, dma_within_cmx, shave, dpu };

Turner choose_turner(const Builder& builder, const View& view, bool for_output) {
    if (!for_output && builder.network.tensors[view.tensor].home != Tensor::Home::input)
        return builder.runs(transpose_in_dpu_pass) ? Turner::dpu : Turner::dma;
    if (builder.runs(for_output ? output_layout_on_shave_pass : input_layout_on_shave_pass))
        return Turner::shave;
    if (builder.runs(for_output ? output_layout_in_cmx_pass : input_layout_in_cmx_pass))
        return Turner::dma_within_cmx;
    return builder.runs(for_output ? output_layout_in_dpu_pass : input_layout_in_dpu_pass) ? Turner::dpu
                                                                                           : Turner::dma;
}

/// The view's innermost axis along the channels, the layout's along the columns, and the rest in rows.
Layout layout_to_turn(const View& view, const Layout& layout, int columns) {
    const int inner = view.inner_axis();
    Layout result{view.shape, inner, Shape(view.rank(), 0), 1, columns, padded_channels(view.shape[inner])};
    Axes order(view.rank());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::int64_t axis) { return layout.pixel_strides[axis]; });
    for (const std::int64_t axis : order) {
        if (axis == inner || axis == layout.channel_axis) continue;
        result.pixel_strides[axis] = std::int64_t{result.rows} * columns;
        result.rows *= static_cast<int>(view.shape[axis]);
    }
    result.pixel_strides[layout.channel_axis] = 1;
    return result;
}

/// With the columns and channels of `before` swapped.
Layout turned_layout(const Layout& before, int channel_axis, int columns, int pitch) {
    Layout after{before.shape, channel_axis, before.pixel_strides, before.rows, columns, pitch};
    for (std::int64_t& stride : after.pixel_strides) stride = stride / before.columns * columns;
    after.pixel_strides[before.channel_axis] = 1;
    return after;
}

}  // namespace

// With none of these, the DMA that moves the tensor anyway turns it, an element at a time.
const Pass input_layout_in_dpu_pass{"input-layout-in-dpu",
                                    "Turns planar inputs into pixels with the DPU's output permutation"};
const Pass input_layout_on_shave_pass{"input-layout-on-shave",
                                      "Turns planar inputs into pixels on the SHAVEs instead", false};
const Pass input_layout_in_cmx_pass{
    "input-layout-in-cmx",
    "Turns planar inputs into pixels with a DMA of its own instead, so that the port is moved in rows",
    false};
const Pass output_layout_in_dpu_pass{"output-layout-in-dpu",
                                     "Turns pixels into planar outputs with the DPU's output permutation"};
const Pass output_layout_on_shave_pass{"output-layout-on-shave",
                                       "Turns pixels into planar outputs on the SHAVEs instead", false};
const Pass output_layout_in_cmx_pass{
    "output-layout-in-cmx",
    "Turns pixels into planar outputs with a DMA of its own instead, so that the port is moved in rows",
    false};
const Pass transpose_in_dpu_pass{
    "transpose-in-dpu", "Transposes between layers with the DPU's output permutation instead of the DMA"};

View turn(Builder& builder, const View& view, const Layout& layout, bool for_output) {
    const Turner turner = choose_turner(builder, view, for_output);
    // A DMA turns one element a cycle, which for few elements is less than a task's start costs.
    constexpr std::int64_t least_elements = 512;
    const int inner = view.inner_axis(), wanted = layout.channel_axis;
    const DataType type = builder.format(view).type;
    if (turner == Turner::dma || builder.is_constant(view) || inner < 0 || inner == wanted ||
        view.shape[wanted] == 1 || volume(view.shape) < least_elements ||
        (type != DataType::f16 && type != DataType::f32 && type != DataType::u8))
        return view;

    Layout before = layout_to_turn(view, layout, static_cast<int>(view.shape[wanted]));
    const bool in_place = type != DataType::f32 && builder.tensor(view).home == Tensor::Home::free &&
                          builder.is_in(view, before);
    if (!in_place && turner == Turner::dpu) before = layout_to_turn(view, layout, layout.pitch);
    const View input = in_place ? before.view_of(view.tensor) : builder.copy_to(view, before);
    const Format format = builder.format(input);

    if (turner == Turner::dpu) {
        const int columns =
            layout.columns == before.pitch ? before.pitch : static_cast<int>(view.shape[inner]);
        View output = builder.allocate(turned_layout(before, wanted, columns, before.columns), format);
        DpuOperator work = dpu_identity(builder.tensor(input));
        work.permutation = Permutation::xzy;
        builder.emit({input.tensor, input.tensor}, output.tensor, work);
        return output;
    }
    const Layout after = turned_layout(before, wanted, static_cast<int>(view.shape[inner]), layout.pitch);
    if (turner == Turner::dma_within_cmx) return builder.copy_to(input, after);

    View output = builder.allocate_filled(after, format);
    builder.emit(
        {input.tensor}, output.tensor,
        KernelCall{"reorder", encoded(kernels::ReorderAttributes{{1, 0, 2, 3}}), KernelCall::Cut::rows});
    return output;
}

}  // namespace vpu::compiler::lowering
