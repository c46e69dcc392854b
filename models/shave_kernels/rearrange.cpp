#include <algorithm>

#include "models/isa/operator_attributes.h"
#include "models/shave_kernels/planar.h"

namespace vpu::kernels {
namespace {

/// An output channel is a tap of the window and, within that, a channel of the image.
void run_image_patches(Call& call) {
    using enum ImagePatchesAttributes::Padding;
    const auto patches = call.attributes<ImagePatchesAttributes>();
    if (patches.padding < more_before || patches.padding > none || std::ranges::min(patches.window) < 1)
        refuse("its window or its padding is not modelled");
    const Array image = planar_copy(call.input());
    const Shape shape = planar_shape(call.output());
    generate_planar(call, [&](Index index) {
        const std::int64_t tap = index[2] / image.shape[2];
        index[2] %= image.shape[2];
        for (const int axis : {0, 1}) {
            const std::int64_t stride = patches.strides[1 - axis];
            const std::int64_t dilation = patches.dilations[1 - axis];
            const std::int64_t reach =
                (shape[axis] - 1) * stride + (patches.window[1 - axis] - 1) * dilation + 1;
            const std::int64_t padding =
                patches.padding == none ? 0 : std::max<std::int64_t>(reach - image.shape[axis], 0);
            index[axis] = index[axis] * stride +
                          (axis == 0 ? tap % patches.window[1] : tap / patches.window[1]) * dilation -
                          (padding + (patches.padding == more_before ? 1 : 0)) / 2;
        }
        return image.at_or_zero(index);
    });
}

/// A batch of the blocked tensor is a place in the block and, within that, a batch of the other.
template <bool to_space>
void move_batches(Call& call) {
    const auto blocks = call.attributes<BatchBlockAttributes>();
    const int batch = call.input().rank() - 1;
    const Array input = planar_copy(call.input());
    const Shape output = planar_shape(call.output());
    const std::int64_t batches = (to_space ? output : input.shape)[batch];
    double places = 1;
    for (const std::int64_t size : blocks.block) places *= std::max<std::int64_t>(size, 0);
    if (places * batches != (to_space ? input.shape : output)[batch])
        refuse("its blocks do not fit its batches");

    generate_planar(call, [&](Index index) {
        std::int64_t weight = batches;
        const std::int64_t blocked_batch = index[batch];
        index[batch] %= batches;
        for (int axis = 0; axis < batch; ++axis) {
            const std::int64_t size = blocks.block[batch - axis];
            const std::int64_t margin = blocks.margins_before[batch - axis];
            if (to_space) {
                index[batch] += (index[axis] + margin) % size * weight;
                index[axis] = (index[axis] + margin) / size;
            } else {
                index[axis] = index[axis] * size + blocked_batch / weight % size - margin;
            }
            weight *= size;
        }
        return to_space ? input.at(index) : input.at_or_zero(index);
    });
}

/// The inputs are the data, one shift or one for each axis, and the axes.
void run_roll(Call& call) {
    call.attributes<RollAttributes>();
    const int rank = call.input().rank();
    const Array input = planar_copy(call.input());
    const Array axes = call.inputs[2].load_indices();
    const Array shifts = broadcast(call.inputs[1].load_indices(), axes.shape);
    Index turns{};
    for (std::size_t i = 0; i < axes.values.size(); ++i) {
        const std::int64_t axis = rank - 1 - checked_index(axes.values[i], rank);
        turns[axis] = (turns[axis] + whole_part(shifts.values[i])) % input.shape[axis];
    }
    generate_planar(call, [&](Index index) {
        for (int axis = 0; axis < rank; ++axis)
            index[axis] = (index[axis] + input.shape[axis] - turns[axis]) % input.shape[axis];
        return input.at(index);
    });
}

void run_reverse(Call& call) {
    const auto reverse = call.attributes<ReverseAttributes>();
    const int rank = call.input().rank();
    AxisSet axes = 0;
    for (std::int64_t i = 0; i < std::ssize(reverse.axes); ++i) {
        if (reverse.is_mask != 0 && reverse.axes[i] == 0) continue;
        axes |= 1U << (rank - 1 - checked_index(reverse.is_mask != 0 ? i : reverse.axes[i], rank));
    }
    Array array = planar_copy(call.input());
    transform_groups(array, axes, call.pool, [](Values group) { std::ranges::reverse(group); });
    write_planar(call, array);
}

/// As Darknet does it: the input's elements are read as if they had the shape of a larger image.
void run_reorg_yolo(Call& call) {
    const std::int64_t n = call.attributes<OneInteger>().value;
    const Shape shape = planar_shape(call.input());
    if (n < 1 || n > shape[2] || shape[2] % (n * n) != 0)
        refuse("a stride of {} does not fit its channels", n);
    const std::int64_t channels = shape[2] / (n * n);
    const Array wide =
        reshaped(planar_copy(call.input()), {shape[0] * n, shape[1] * n, channels, shape[3], 1, 1, 1, 1});
    write_planar(call, generate(shape, [&](const Index& at) {
                     const std::int64_t cell = at[2] / channels;
                     return wide.at({at[0] * n + cell % n, at[1] * n + cell / n, at[2] % channels, at[3]});
                 }));
}

/// For 4-bit tensors whose rows do not start at whole bytes, which the DMA cannot move.
void run_copy(Call& call) {
    call.attributes<CopyAttributes>();
    write_planar(call, planar_copy(call.input()));
}

}  // namespace

const Family families::rearrange{
    {"batch_to_space", move_batches<true>},
    {"copy", run_copy},
    {"extract_image_patches", run_image_patches},
    {"reorg_yolo", run_reorg_yolo},
    {"reverse", run_reverse},
    {"roll", run_roll, 3},
    {"space_to_batch", move_batches<false>},
};

}  // namespace vpu::kernels
