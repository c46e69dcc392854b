#include "sim/compiler/instructions/lowering.h"

#include <algorithm>
#include <numeric>

#include "models/custom_operators/signature.h"

// A user's function must see the tensor's own elements and no others, so no layout here has a spare pixel.
namespace vpu::compiler::lowering {
namespace {

using Form = custom::Operand::Form;

/// Pixels are the pieces of work. With fewer or longer ones than this, an elementwise operator gets others.
constexpr std::int64_t fewest_pixels_to_share = 16, longest_shared_pixel = 4096;

std::int64_t pixels_in(const Layout& layout) {
    return volume(layout.shape) / layout.shape[layout.channel_axis];
}

/// The pixels follow one another in the order of the shape's other axes.
Layout ordered_layout(const Shape& shape, int channel_axis, bool padded) {
    constexpr std::int64_t patch = 4;
    Layout layout = Layout::pixels(shape, channel_axis);
    const std::int64_t pixels = pixels_in(layout);
    if (std::int64_t{layout.rows} * layout.columns != pixels) {
        layout.columns = static_cast<int>(std::gcd(pixels, patch));
        layout.rows = static_cast<int>(pixels / layout.columns);
    }
    if (!padded) layout.pitch = static_cast<int>(shape[channel_axis]);
    return layout;
}

/// Padded as a DPU wants it, unless that would more than double it.
Layout row_layout(const Shape& shape) {
    return ordered_layout(shape, static_cast<int>(shape.size()) - 1, 2 * shape.back() >= channel_group);
}

/// Rows of equal length for elements in no particular layout.
Shape even_rows(std::int64_t elements) {
    std::int64_t length =
        std::clamp<std::int64_t>(elements / fewest_pixels_to_share, 1, longest_shared_pixel);
    while (elements % length != 0) --length;
    return {elements / length, length};
}

/// For a kernel's own DMAs. The layers around it may have to take it in pieces.
Layout dense_layout(const Shape& shape) {
    const bool has_short_rows = !shape.empty() && shape.back() <= longest_shared_pixel;
    const Shape rows = has_short_rows ? shape : even_rows(volume(shape));
    return ordered_layout(rows, static_cast<int>(rows.size()) - 1, false);
}

class CustomLowering {
public:
    CustomLowering(Lowering& lowering, const Node& node, const custom::Operator& known)
        : lowering_(lowering), node_(node), known_(known), signature_{.attributes = node.attributes} {}

    void lower() {
        if (known_.cut == custom::Cut::elements) {
            arrange_elements();
        } else if (known_.cut == custom::Cut::rows) {
            arrange_rows();
        } else {
            arrange_wholes();
        }
        KernelCall call{known_.name, custom::encode_signature(signature_), KernelCall::Cut::pixels};
        if (known_.cut == custom::Cut::none) call.cut = KernelCall::Cut::none;
        if (known_.cut == custom::Cut::cores) call.cut = KernelCall::Cut::cores;
        if (known_.is_dsl()) {
            call.scratch_bytes = [&known = known_, node = whole_node()](Platform platform, int cores,
                                                                        std::int64_t most_bytes) {
                custom::Call asked = node;
                asked.platform = platform;
                asked.seat = {0, cores, most_bytes};
                return known.scratch_bytes(asked);
            };
        }
        std::vector<TensorId> written(results_.size());
        std::ranges::transform(results_, written.begin(), &View::tensor);
        lowering_.network.instructions.push_back({node_.name, node_.op, inputs_, written, std::move(call)});
        for (std::size_t i = 0; i < results_.size(); ++i) lowering_.define(node_.outputs[i], results_[i]);
    }

private:
    [[nodiscard]] const Value& output(std::size_t index) const {
        return lowering_.graph.values[node_.outputs[index]];
    }
    [[nodiscard]] bool is_whole(std::size_t input) const {
        return std::ranges::count(known_.whole_inputs, input) > 0;
    }

    [[nodiscard]] custom::Call whole_node() const {
        custom::Call call{.attributes = node_.attributes};
        const auto seen = [&](const Value& value) {
            return custom::Tensor{is_float(value.type) ? DataType::f32 : value.type, value.shape};
        };
        for (std::size_t i = 0; i < node_.inputs.size(); ++i)
            call.inputs.push_back(seen(lowering_.input(node_, i)));
        for (std::size_t i = 0; i < node_.outputs.size(); ++i) call.outputs.push_back(seen(output(i)));
        return call;
    }

    /// Integers in the value's own type, and floats in one that `arrange` makes `f16`.
    View operand(std::size_t input) {
        const DataType type = lowering_.input(node_, input).type;
        View view = lowering_.operand(node_, input);
        if (!is_float(type)) return lowering_.to_plain(view, type);
        return lowering_.format(view).type == DataType::f32 ? view : lowering_.to_half(view);
    }

    void add_input(const View& view, const Layout& layout, custom::Operand seen) {
        inputs_.push_back(lowering_.arrange(lowering_.reshape(view, layout.shape), layout).tensor);
        signature_.inputs.push_back(std::move(seen));
    }

    void add_output(const Layout& layout, custom::Operand seen) {
        const DataType type = output(results_.size()).type;
        results_.push_back(lowering_.allocate_filled(layout, {is_float(type) ? DataType::f16 : type}));
        signature_.outputs.push_back(std::move(seen));
    }

    /// As one pixel, which every piece of the work is given.
    void add_shared_input(std::size_t input) {
        const View view = operand(input);
        add_input(view, ordered_layout({volume(view.shape)}, 0, false), {Form::whole, view.shape});
    }

    void arrange_wholes() {
        const auto layout_of = [&](const Shape& shape) {
            if (known_.cut == custom::Cut::cores) return dense_layout(shape);
            return row_layout(shape.empty() ? Shape{1} : shape);
        };
        for (std::size_t i = 0; i < node_.inputs.size(); ++i) {
            const View view = operand(i);
            add_input(view, layout_of(view.shape), {Form::whole, view.shape});
        }
        for (std::size_t i = 0; i < node_.outputs.size(); ++i)
            add_output(layout_of(output(i).shape), {Form::whole, output(i).shape});
    }

    void arrange_rows() {
        std::size_t rank = 0;
        for (std::size_t i = 0; i < node_.inputs.size(); ++i)
            rank = std::max(rank, is_whole(i) ? 0 : lowering_.input(node_, i).shape.size());
        const auto rows_of = [&](std::int64_t length) {
            Shape shape = output(0).shape;
            shape.resize(rank);
            shape.back() = length;
            return shape;
        };
        for (std::size_t i = 0; i < node_.inputs.size(); ++i) {
            if (is_whole(i) || (i > 0 && lowering_.input(node_, i).shape.size() < 2)) {
                add_shared_input(i);
                continue;
            }
            View view = operand(i);
            if (volume(view.shape) > view.shape.back()) view = view.broadcast(rows_of(view.shape.back()));
            add_input(view, row_layout(view.shape), {Form::rows});
        }
        for (std::size_t i = 0; i < node_.outputs.size(); ++i) {
            const bool has_rows = output(i).shape.size() == rank;
            add_output(row_layout(rows_of(has_rows ? output(i).shape.back() : 1)),
                       {has_rows ? Form::rows : Form::one_per_row});
        }
    }

    /// That of the first input, which then need not move, if it can be shared out.
    [[nodiscard]] Layout element_layout(const View& first) const {
        const int axis = lowering_.channel_axis(first);
        if (first.rank() > 0) {
            Layout layout = lowering_.pixel_layout(first, axis);
            if (std::int64_t{layout.rows} * layout.columns != pixels_in(layout))
                layout = ordered_layout(first.shape, axis, true);
            const bool is_padding = 2 * first.shape[axis] < channel_group && !lowering_.is_in(first, layout);
            if (pixels_in(layout) >= fewest_pixels_to_share && first.shape[axis] <= longest_shared_pixel &&
                !is_padding)
                return layout;
        }
        return ordered_layout(even_rows(volume(first.shape)), 1, false);
    }

    void arrange_elements() {
        const Shape& shape = output(0).shape;
        const View first = operand(0);
        const Layout layout = element_layout(first.broadcast(shape));
        for (std::size_t i = 0; i < node_.inputs.size(); ++i) {
            if (is_whole(i)) {
                add_shared_input(i);
                continue;
            }
            const View view = i == 0 ? first : operand(i), spread = view.broadcast(shape);
            // One value, or one for each channel, is repeated as it is read.
            const std::int64_t count = volume(view.shape);
            const bool is_one_pixel =
                count == 1 || (layout.shape == shape && count == shape[layout.channel_axis] &&
                               spread.strides[layout.channel_axis] != 0);
            if (is_one_pixel) {
                add_input(view, ordered_layout({count}, 0, false), {Form::elements});
            } else {
                add_input(spread, layout, {Form::elements});
            }
        }
        for (std::size_t i = 0; i < node_.outputs.size(); ++i) add_output(layout, {Form::elements});
    }

    Lowering& lowering_;
    const Node& node_;
    const custom::Operator& known_;
    custom::Signature signature_;
    std::vector<TensorId> inputs_;
    std::vector<View> results_;
};

}  // namespace

bool lower_if_custom(Lowering& lowering, const Node& node) {
    const custom::Operator* known = custom::find_operator(node.op);
    if (known != nullptr) CustomLowering(lowering, node, *known).lower();
    return known != nullptr;
}

}  // namespace vpu::compiler::lowering
