#include "sim/compiler/instructions/builder.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "models/support/error.h"
#include "models/values/float16.h"

namespace vpu::compiler::lowering {

float largest_magnitude(std::span<const float> values) {
    float largest = 0;
    for (const float value : values) largest = std::max(largest, std::abs(value));
    return largest;
}

float kept_from_zero(float value) {
    constexpr float least_half = 0x1p-24F;
    return value != 0 && std::abs(value) < least_half ? std::copysign(least_half, value) : value;
}

std::vector<std::uint8_t> half_bytes(std::span<const float> values) {
    std::vector<std::uint8_t> bytes(2 * values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
        const std::uint16_t half = to_f16(std::clamp(values[i], -max_f16, max_f16));
        std::memcpy(&bytes[2 * i], &half, sizeof half);
    }
    return bytes;
}

Format Builder::format(const View& view) const {
    const Tensor& stored = network.tensors[view.tensor];
    return {stored.type, stored.scale, stored.zero_point};
}

bool Builder::is_constant(const View& view) const {
    return network.tensors[view.tensor].home == Tensor::Home::constant;
}

void Builder::charge(std::int64_t instructions, std::int64_t elements) {
    constexpr std::int64_t most_instructions = 1 << 16, most_elements = std::int64_t{1} << 32;
    if (size_.layer != layer) size_ = {layer};
    size_.instructions += instructions;
    size_.elements += elements;
    if (size_.instructions > most_instructions)
        refuse("it needs more than {} instructions, the limit for one node", most_instructions);
    if (size_.elements > most_elements)
        refuse("its steps write more than {} elements, the limit for one node", most_elements);
}

View Builder::add_tensor(View view, Xyz size, int pitch, Format format) {
    constexpr std::int64_t max_elements = 1 << 29;
    if (volume(view.shape) < 1) refuse("it has a tensor without elements");
    if (volume(view.shape) > max_elements || std::int64_t{size.x} * size.y * pitch > max_elements)
        refuse("it needs a tensor of more than {} elements", max_elements);
    charge(0, std::int64_t{size.x} * size.y * pitch);
    view.tensor = static_cast<TensorId>(network.tensors.size());
    Tensor& added = network.tensors.emplace_back();
    added.name = layer;
    added.type = format.type;
    added.size = size;
    added.pitch = pitch;
    added.scale = format.scale;
    added.zero_point = format.zero_point;
    return view;
}

View Builder::allocate(const Layout& layout, Format format) {
    return add_tensor(layout.view_of(0), layout.size(), layout.pitch, format);
}

View Builder::allocate_filled(const Layout& layout, Format format) {
    View view = allocate(layout, format);
    tensor(view).starts_filled =
        volume(view.shape) < std::int64_t{layout.rows} * layout.columns * layout.pitch;
    return view;
}

View Builder::allocate_dense(const Shape& shape, Format format) {
    Shape sizes = shape;
    std::erase(sizes, 1);
    const auto take = [&] {
        if (sizes.empty()) return 1;
        const auto last = static_cast<int>(sizes.back());
        sizes.pop_back();
        return last;
    };
    const int z = take(), x = sizes.size() > 1 ? take() : 1;
    return add_tensor({0, 0, shape, dense_strides(shape)}, {x, static_cast<int>(volume(sizes)), z}, z,
                      format);
}

View Builder::like(const View& view, DataType type) {
    return add_tensor(view, tensor(view).size, tensor(view).pitch, {type});
}

void Builder::require_in_range(std::span<const float> values) const {
    // A term that is huge all over masks nothing.
    const bool is_offset = (layer_type == "Add" || layer_type == "Sub") &&
                           std::ranges::all_of(values, [](float value) { return std::abs(value) > max_f16; });
    for (const float value : values) {
        if (std::abs(value) > max_f16 && (is_offset || !(value < 0 ? leeway.below : leeway.above)))
            refuse("its constant {} is too large for fp16", value);
    }
    const bool multiplies = layer_type == "MatMul" || layer_type == "Gemm" || layer_type == "Einsum";
    if (multiplies && is_faint(largest_magnitude(values)))
        refuse("its constant operand is too small for fp16");
}

View Builder::constant(const Shape& shape, std::span<const float> values) {
    View view = allocate_dense(shape, {in_fp32 ? DataType::f32 : DataType::f16});
    Tensor& stored = tensor(view);
    stored.home = Tensor::Home::constant;
    if (in_fp32) {
        stored.content.resize(values.size_bytes());
        std::memcpy(stored.content.data(), values.data(), values.size_bytes());
    } else {
        require_in_range(values);
        std::vector<float> kept(values.size());
        std::ranges::transform(values, kept.begin(), kept_from_zero);
        stored.content = half_bytes(kept);
    }
    return view;
}

View Builder::constant(const Shape& shape, std::span<const std::int64_t> values, DataType type) {
    const int width = bits(type) / 8;
    if (width == 0) refuse("constants of type {} are not supported here", name(type));
    View view = allocate_dense(shape, {type});
    Tensor& stored = tensor(view);
    stored.home = Tensor::Home::constant;
    stored.content.resize(stored.bytes());
    for (std::size_t i = 0; i < values.size(); ++i)
        std::memcpy(&stored.content[i * width], &values[i], width);
    return view;
}

void Builder::emit(std::vector<TensorId> inputs, TensorId output, decltype(Instruction::work) work) {
    charge(1, 0);
    network.instructions.push_back({layer, layer_type, std::move(inputs), {output}, std::move(work)});
}

void Builder::copy(const View& source, const View& destination) {
    if (is_constant(destination)) {
        const int width = bits(tensor(source).type) / 8;
        const std::vector<std::uint8_t>& from = tensor(source).content;
        std::vector<std::uint8_t>& to = tensor(destination).content;
        to.resize(tensor(destination).bytes());
        for_each_element(move_between(source, destination), [&](std::int64_t read, std::int64_t written) {
            std::memcpy(&to[written * width], &from[read * width], width);
        });
        return;
    }
    // A DMA does not step backwards.
    for (int axis = 0; axis < source.rank(); ++axis) {
        if (source.strides[axis] >= 0 || source.shape[axis] == 1) continue;
        for (std::int64_t i = 0; i < source.shape[axis]; ++i)
            copy(source.sliced(axis, i, 1), destination.sliced(axis, i, 1));
        return;
    }
    emit({source.tensor}, destination.tensor, move_between(source, destination));
}

}  // namespace vpu::compiler::lowering
