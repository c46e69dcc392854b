#include <algorithm>

#include "sim/compiler/instructions/optimisations.h"

// The ways in which a builder changes where values are held.
namespace vpu::compiler::lowering {

void Builder::turn_and_copy(const View& source, const View& destination) {
    const int inner = destination.inner_axis();
    if (inner < 0 || is_constant(source)) return copy(source, destination);
    const Layout order{.shape = destination.shape,
                       .channel_axis = inner,
                       .pixel_strides = destination.strides,
                       .pitch = static_cast<int>(destination.shape[inner])};
    const bool keeps_f32 = format(destination).type == DataType::f32;
    copy(keeps_f32 ? source : turn(*this, source, order), destination);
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
    const bool is_image = view.rank() == 4 && (feeds_window || view.shape[3] < channel_group);
    return is_image ? 1 : view.rank() - 1;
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
    if (!narrows(view) && is_in(view, layout)) return layout.view_of(view.tensor);
    if (in_fp32) return copy_to(view, layout);
    for (const Arrangement& done : arranged_) {
        if (done.source == view && is_in(done.result, layout)) return layout.view_of(done.result.tensor);
    }
    return arranged_.emplace_back(Arrangement{view, arrange_with_zeros(view, layout)}).result;
}

View Builder::arrange_with_zeros(const View& view, const Layout& layout) {
    const View source = turn(*this, view, layout);
    if (source.tensor != view.tensor && is_in(source, layout)) return layout.view_of(source.tensor);
    return copy_to(source, layout);
}

View Builder::copy_to(const View& view, const Layout& layout) {
    View result = allocate_filled(layout, narrows(view) ? Format{} : format(view));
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
    const bool keeps_format = alike && !narrows(largest);

    View whole = allocate_filled(layout, keeps_format ? format(largest) : Format{});
    std::int64_t first = 0;
    for (const View& part : parts) {
        turn_and_copy(keeps_format ? part : to_half(part), whole.sliced(axis, first, part.shape[axis]));
        first += part.shape[axis];
    }
    return whole;
}

}  // namespace vpu::compiler::lowering
