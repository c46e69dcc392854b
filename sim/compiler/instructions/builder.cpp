#include "sim/compiler/instructions/builder.h"

#include <algorithm>
#include <cstring>

#include "models/support/error.h"
#include "models/values/float16.h"
#include "sim/compiler/instructions/optimisations.h"

namespace vpu::compiler::lowering {

std::vector<std::uint8_t> half_bytes(std::span<const float> values) {
    std::vector<std::uint8_t> bytes(2 * values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
        const std::uint16_t half = to_f16(std::clamp(values[i], -max_f16, max_f16));
        std::memcpy(&bytes[2 * i], &half, sizeof half);
    }
    return bytes;
}

DpuOperator dpu_identity(const Tensor& input, PostProcessing post) {
    DpuOperator identity;
    identity.operation = DpuOperation::add;
    identity.channels = input.size.z;
    identity.post = std::move(post);
    identity.post.scale[0] *= static_cast<float>(input.scale / 2);
    return identity;
}

bool is_dpu_identity(const Instruction& instruction) {
    const auto* dpu = std::get_if<DpuOperator>(&instruction.work);
    return dpu != nullptr && dpu->operation == DpuOperation::add &&
           instruction.inputs[0] == instruction.inputs[1];
}

Format Builder::format(const View& view) const {
    const Tensor& stored = network.tensors[view.tensor];
    return {stored.type, stored.scale, stored.zero_point};
}

bool Builder::is_constant(const View& view) const {
    return network.tensors[view.tensor].home == Tensor::Home::constant;
}

View Builder::add_tensor(View view, Xyz size, int pitch, Format format) {
    constexpr std::int64_t max_elements = 1 << 29;
    if (volume(view.shape) < 1) refuse("it has a tensor without elements");
    if (volume(view.shape) > max_elements || std::int64_t{size.x} * size.y * pitch > max_elements)
        refuse("it needs a tensor of more than {} elements", max_elements);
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

View Builder::constant(const Shape& shape, std::span<const float> values) {
    View view = allocate_dense(shape);
    tensor(view).home = Tensor::Home::constant;
    tensor(view).content = half_bytes(values);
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

void Builder::turn_and_copy(const View& source, const View& destination) {
    const int inner = destination.inner_axis();
    if (inner < 0 || is_constant(source)) return copy(source, destination);
    const Layout order{.shape = destination.shape,
                       .channel_axis = inner,
                       .pixel_strides = destination.strides,
                       .pitch = static_cast<int>(destination.shape[inner])};
    const bool from_caller = tensor(source).home == Tensor::Home::input;
    const bool keeps_f32 = format(destination).type == DataType::f32;
    copy(keeps_f32 ? source
                   : turn(*this, source, order, from_caller ? input_turner(*this) : inner_turner(*this)),
         destination);
}

std::optional<View> Builder::surroundings(const View& view) const {
    const Tensor& stored = network.tensors[view.tensor];
    if (stored.home != Tensor::Home::free || stored.pitch != padded_channels(stored.size.z) ||
        stored.type == DataType::f32 || 4 * volume(view.shape) < 3 * stored.size.volume())
        return std::nullopt;
    return Layout::block({stored.size.y, stored.size.x, stored.size.z}).view_of(view.tensor);
}

bool Builder::is_in(const View& view, const Layout& layout) const {
    const Tensor& stored = network.tensors[view.tensor];
    if (view.offset != 0 || stored.size != layout.size() || stored.pitch != layout.pitch) return false;
    const View wanted = layout.view_of(view.tensor);
    for (int axis = 0; axis < view.rank(); ++axis) {
        if (view.shape[axis] > 1 && view.strides[axis] != wanted.strides[axis]) return false;
    }
    return true;
}

int Builder::channel_axis(const View& view) const {
    const bool from_outside = network.tensors[view.tensor].home != Tensor::Home::free;
    if (!from_outside && view.inner_axis() >= 0) return view.inner_axis();
    return view.rank() == 4 ? 1 : view.rank() - 1;
}

Layout Builder::pixel_layout(const View& view, int channel_axis) const {
    const Tensor& stored = network.tensors[view.tensor];
    Layout present{view.shape,    channel_axis,  view.strides,
                   stored.size.y, stored.size.x, padded_channels(view.shape[channel_axis])};
    for (std::int64_t& stride : present.pixel_strides) stride /= present.pitch;

    // It is kept if its pixels are distinct and leave less than a row unused.
    Axes order(view.rank());
    for (int axis = 0; axis < view.rank(); ++axis) order[axis] = axis;
    std::ranges::sort(order, {}, [&](std::int64_t axis) { return view.strides[axis]; });
    std::int64_t span = 1;
    bool distinct = true;
    for (const std::int64_t axis : order) {
        if (axis == channel_axis || view.shape[axis] == 1) continue;
        distinct = distinct && present.pixel_strides[axis] >= span;
        span += (view.shape[axis] - 1) * present.pixel_strides[axis];
    }
    const bool fills = span > std::int64_t{stored.size.y - 1} * stored.size.x &&
                       2 * volume(view.shape) > stored.size.volume();
    const bool usable = stored.home == Tensor::Home::free && distinct && fills && is_in(view, present);
    return usable ? present : Layout::pixels(view.shape, channel_axis);
}

View Builder::arrange(const View& view, const Layout& layout) {
    if (format(view).type != DataType::f32 && is_in(view, layout)) return layout.view_of(view.tensor);
    for (const Arrangement& done : arranged_) {
        if (done.source == view && is_in(done.result, layout)) return layout.view_of(done.result.tensor);
    }
    return arranged_.emplace_back(Arrangement{view, arrange_with_zeros(view, layout)}).result;
}

View Builder::arrange_with_zeros(const View& view, const Layout& layout) {
    const bool from_caller = tensor(view).home == Tensor::Home::input;
    const View source = turn(*this, view, layout, from_caller ? input_turner(*this) : inner_turner(*this));
    if (source.tensor != view.tensor && is_in(source, layout)) return layout.view_of(source.tensor);
    return copy_to(source, layout);
}

View Builder::copy_to(const View& view, const Layout& layout) {
    View result = allocate_filled(layout, format(view).type == DataType::f32 ? Format{} : format(view));
    if (is_constant(view)) {
        tensor(result).home = Tensor::Home::constant;
        tensor(result).starts_filled = false;
    }
    copy(view, result);
    return result;
}

View Builder::reshape(const View& view, const Shape& shape) {
    if (const auto same = view.reshaped(shape)) return *same;
    // The copy that is needed anyway goes to the layout that the next layer is likely to want.
    if (!is_constant(view) && format(view).type != DataType::f32) {
        const int rank = static_cast<int>(shape.size());
        const Layout likely = Layout::pixels(shape, rank == 4 ? 1 : rank - 1);
        if (auto destination = likely.view_of(0).reshaped(view.shape)) {
            View result = allocate_filled(likely, format(view));
            destination->tensor = result.tensor;
            turn_and_copy(view, *destination);
            return result;
        }
    }
    const View dense = allocate_dense(view.shape, format(view));
    if (is_constant(view)) tensor(dense).home = Tensor::Home::constant;
    turn_and_copy(view, dense);
    return {dense.tensor, 0, shape, dense_strides(shape)};
}

View Builder::join(const std::vector<View>& parts, int axis) {
    if (parts.size() == 1) return parts[0];
    Shape shape = parts[0].shape;
    shape[axis] = 0;
    for (const View& part : parts) shape[axis] += part.shape[axis];
    const View& largest = *std::ranges::max_element(
        parts, {}, [&](const View& part) { return is_constant(part) ? 0 : part.shape[axis]; });
    const int channels = channel_axis(largest);
    const Layout layout = channels == axis ? pixel_layout(largest, axis).with_channels(shape[axis])
                                           : Layout::pixels(shape, channels);
    const bool alike =
        std::ranges::all_of(parts, [&](const View& part) { return format(part) == format(largest); });
    const bool keeps_format = alike && format(largest).type != DataType::f32;

    View whole = allocate_filled(layout, keeps_format ? format(largest) : Format{});
    std::int64_t first = 0;
    for (const View& part : parts) {
        turn_and_copy(keeps_format ? part : to_half(part), whole.sliced(axis, first, part.shape[axis]));
        first += part.shape[axis];
    }
    return whole;
}

View Builder::to_half(const View& view) {
    const Format stored = format(view);
    if (stored.type == DataType::f16) return view;
    if (stored.type == DataType::u8 && stored != Format{DataType::u8}) return post_process(view, {});
    if (stored.type != DataType::f32) return convert(view, DataType::f16);

    if (const auto found = halves_.find(view.tensor); found != halves_.end()) return view.in(found->second);
    View result = like(view, DataType::f16);
    halves_[view.tensor] = result.tensor;
    emit({view.tensor}, result.tensor, Move{0, 0, {{tensor(result).bytes() / 2, 1, 1}}});
    return result;
}

View Builder::relabel(const View& view, Format format) {
    if (this->format(view) == format) return view;
    View result = add_tensor(view, tensor(view).size, tensor(view).pitch, format);
    const std::int64_t elements = tensor(result).bytes() * 8 / bits(format.type);
    emit({view.tensor}, result.tensor, Move{0, 0, {{elements, 1, 1}}});
    return result;
}

View Builder::post_process(const View& view, const PostProcessing& post, Format result) {
    if (view.rank() == 0) return reshape(post_process(view.broadcast({1}), post, result), {});
    const DataType type = format(view).type;
    const bool readable = type == DataType::f16 || type == DataType::f32 || type == DataType::u8;
    const View source = readable ? view : to_half(view);
    const std::optional<View> whole = surroundings(source);
    const Layout layout = whole ? Layout::block(whole->shape) : pixel_layout(source, channel_axis(source));
    const View input = whole ? *whole : arrange(source, layout);
    const View output = allocate(layout, result);
    emit({input.tensor, input.tensor}, output.tensor, dpu_identity(tensor(input), post));
    return whole ? source.in(output.tensor) : output;
}

View Builder::convert(const View& view, DataType type) {
    const DataType from = format(view).type;
    if (from == type) return view;
    View result = like(view, type);
    tensor(result).starts_filled = tensor(result).pitch != tensor(result).size.z && bits(type) <= 16;
    KernelCall call;
    call.kernel = from == DataType::f16 && type == DataType::f32 ? "convert_p00" : "convert";
    call.cut = KernelCall::Cut::pixels;
    emit({view.tensor}, result.tensor, call);
    return result;
}

}  // namespace vpu::compiler::lowering
