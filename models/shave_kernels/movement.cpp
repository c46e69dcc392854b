#include <algorithm>

#include "models/isa/shape_attributes.h"
#include "models/shave_kernels/registry.h"
#include "models/support/error.h"

namespace vpu::kernels {
namespace {

/// Fills the output with the input's elements at `source(index)`.
void rearrange(Call& call, const std::function<Index(Index)>& source) {
    const Array array = call.input().load();
    call.write(generate(call.output().shape(), [&](const Index& index) { return array.at(source(index)); }));
}

void run_reorder(Call& call) {
    const Integers sources = call.attributes<ReorderAttributes>().sources;
    rearrange(call, [&](const Index& index) {
        Index source{};
        for (std::size_t axis = 0; axis < sources.size(); ++axis)
            source[call.input().axis(sources[axis])] = index[axis];
        return source;
    });
}

/// The output's shape implies the repeats.
void run_tile(Call& call) {
    call.attributes<TileAttributes>();
    rearrange(call, [&](Index index) {
        for (int axis = 0; axis < max_axes; ++axis) index[axis] %= call.input().shape()[axis];
        return index;
    });
}

void run_strided_slice(Call& call) {
    const TensorView& input = call.input();
    if (input.rank() > 4 || input.rank() != call.output().rank())
        refuse("slicing rank {} to rank {} is not modelled", input.rank(), call.output().rank());
    auto slice = call.attributes<StridedSliceAttributes>();
    if (std::ranges::count(slice.is_constant, 0) != std::ssize(call.inputs) - 1)
        refuse("its attributes do not fit its inputs");
    const std::array lists{&slice.begins, &slice.ends, &slice.steps};
    for (int list = 0, given = 1; list < 3; ++list) {
        if (slice.is_constant.at(list) != 0) continue;
        const std::vector<double> values = call.inputs[given++].load_indices().values;
        if (std::ssize(values) != input.rank())
            refuse("it has a list of {} for {} axes", values.size(), input.rank());
        lists.at(list)->assign(values.begin(), values.end());
    }

    Index begins{}, steps{};
    Shape shape = scalar_shape;
    for (int i = 0; i < input.rank(); ++i) {
        const int axis = input.logical_axis(i);
        const std::int64_t size = input.shape()[axis], step = steps[axis] = slice.steps[i];
        if (step == 0) refuse("it has a step of 0");
        const auto place = [&](std::int64_t index) {
            const std::int64_t least = step < 0 ? -1 : 0;
            return std::clamp(index + (index < 0 ? size : 0), least, size + least);
        };
        begins[axis] = place(slice.begins[i]);
        const std::int64_t span = (place(slice.ends[i]) - begins[axis]) * (step < 0 ? -1 : 1);
        shape[axis] = divide_up(std::max<std::int64_t>(span, 0), std::abs(step));
    }
    if (call.output().is_dynamic()) call.outputs[0].resize(shape);
    rearrange(call, [&](Index index) {
        for (int axis = 0; axis < input.rank(); ++axis)
            index[axis] = begins[axis] + index[axis] * steps[axis];
        return index;
    });
}

std::int64_t padded_source(PadAttributes::Mode mode, std::int64_t place, std::int64_t size) {
    using enum PadAttributes::Mode;
    switch (mode) {
        case constant: return place;
        case edge: return place < 0 ? 0 : size - 1;
        case reflect: return place < 0 ? -place : 2 * size - 2 - place;
        case symmetric: return place < 0 ? -place - 1 : 2 * size - 1 - place;
    }
    refuse("mode {} is not modelled", static_cast<std::int64_t>(mode));
}

void write_padded(Call& call, const PadAttributes& pad) {
    const Array array = call.input().load();
    if (call.output().is_dynamic() || call.inputs.size() > 1) {
        Shape shape = array.shape;
        for (std::size_t axis = 0; axis < pad.before.size(); ++axis)
            shape[axis] += pad.before[axis] + pad.after[axis];
        call.outputs[0].resize(shape);
    }
    call.write(generate(call.output().shape(), [&](Index index) -> double {
        for (std::size_t axis = 0; axis < pad.before.size(); ++axis) {
            index[axis] -= pad.before[axis];
            if (index[axis] >= 0 && index[axis] < array.shape[axis]) continue;
            if (pad.mode == PadAttributes::Mode::constant) return pad.value;
            index[axis] = padded_source(pad.mode, index[axis], array.shape[axis]);
        }
        return array.at(index);
    }));
}

void run_pad(Call& call) {
    auto pad = call.attributes<PadAttributes>();
    if ((pad.tensors | 0b01110) != 0b11111 ||
        std::popcount(static_cast<unsigned>(pad.tensors)) != std::ssize(call.inputs) + 1)
        refuse("its attributes do not fit its inputs");
    const TensorView* given = &call.input();
    for (const auto& [bit, list] : {std::pair(0b10, &pad.before), std::pair(0b100, &pad.after)}) {
        if ((pad.tensors & bit) != 0)
            std::copy_n(logical_list(*++given, call.input(), 0).begin(), list->size(), list->begin());
    }
    if ((pad.tensors & 0b1000) != 0) pad.value = static_cast<float>((++given)->at({}));
    write_padded(call, pad);
}

/// The second input is scratch space.
void run_pad_dma(Call& call) {
    const PadAttributes logical = call.attributes<PadDmaAttributes>().pad;
    PadAttributes pad = logical;
    for (int i = 0; i < call.input().rank(); ++i) {
        pad.before[call.input().logical_axis(i)] = logical.before[i];
        pad.after[call.input().logical_axis(i)] = logical.after[i];
    }
    write_padded(call, pad);
}

template <bool to_space>
void move_blocks(Call& call) {
    const auto block = call.attributes<BlockAttributes>();
    const TensorView& deep = to_space ? call.input() : call.output();
    const TensorView& wide = to_space ? call.output() : call.input();
    const int c = wide.logical_axis(1);
    const int y = wide.logical_axis(2);
    const int x = wide.logical_axis(3);
    const std::int64_t n = block.size;
    if (n < 1 || n > wide.shape()[x]) refuse("blocks of {} do not fit its tensors", n);
    const std::int64_t channels =
        wide.shape()[c] - std::clamp<std::int64_t>(block.wide_padding, 0, wide.shape()[c]);
    if (channels == 0 || deep.shape()[c] - channels * n * n != block.deep_padding)
        refuse("blocks of {} do not fit its channels", n);

    const Array array = call.input().load();
    call.write(generate(call.output().shape(), [&](Index index) {
        if (to_space) {
            if (index[c] >= channels) return 0.0;
            const std::int64_t cell = index[y] % n * n + index[x] % n;
            index[c] = block.depth_first != 0 ? index[c] * n * n + cell : cell * channels + index[c];
            index[y] /= n;
            index[x] /= n;
        } else {
            const std::int64_t cell = block.depth_first != 0 ? index[c] % (n * n) : index[c] / channels;
            index[c] = block.depth_first != 0 ? index[c] / (n * n) : index[c] % channels;
            index[y] = index[y] * n + cell / n;
            index[x] = index[x] * n + cell % n;
        }
        return array.at(index);
    }));
}

/// The second input says how many elements to reverse in each batch.
void run_reverse_sequence(Call& call) {
    const auto attributes = call.attributes<ReverseSequenceAttributes>();
    const int batch = call.input().axis(attributes.batch_axis);
    const int axis = call.input().axis(attributes.axis);
    const Array lengths = call.inputs[1].load_indices();
    if (std::ssize(lengths.values) != call.output().shape()[batch])
        refuse("its lengths do not fit its tensors");
    rearrange(call, [&](Index index) {
        const auto length = static_cast<std::int64_t>(lengths.values[index[batch]]);
        if (index[axis] < length) index[axis] = length - 1 - index[axis];
        return index;
    });
}

}  // namespace

const Family families::movement{
    {"depth_to_space", move_blocks<true>},
    {"depth_to_space_p00", move_blocks<true>},
    {"pad", run_pad, 1, 3},
    {"pad_dma", run_pad_dma, 2},
    {"reorder", run_reorder},
    {"reverse_sequence", run_reverse_sequence, 2},
    {"space_to_depth", move_blocks<false>},
    {"strided_slice", run_strided_slice, 1, 3},
    {"tile", run_tile},
};

}  // namespace vpu::kernels
