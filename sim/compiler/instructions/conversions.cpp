#include "sim/compiler/instructions/builder.h"

#include <algorithm>

// The ways in which a builder changes how values are held.
namespace vpu::compiler::lowering {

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

View Builder::to_half(const View& view) {
    const Format stored = format(view);
    if (stored.type == DataType::f16) return view;
    if (stored.type == DataType::u8 && stored != Format{DataType::u8}) {
        const auto done = std::ranges::find(dequantised_, view, &Arrangement::source);
        if (done != dequantised_.end()) return done->result;
        return dequantised_.emplace_back(Arrangement{view, post_process(view, {})}).result;
    }
    if (stored.type != DataType::f32) return convert(view, DataType::f16);

    if (const auto found = halves_.find(view.tensor); found != halves_.end()) return view.in(found->second);
    View result = like(view, DataType::f16);
    halves_[view.tensor] = result.tensor;
    emit({view.tensor}, result.tensor, Move{0, 0, {{tensor(result).bytes() / 2, 1, 1}}});
    return result;
}

View Builder::to_plain(const View& view, DataType type) {
    const Format stored = format(view);
    return convert(stored == Format{stored.type} ? view : to_half(view), type);
}

View Builder::widened(const View& view) {
    return in_fp32 && !is_wide_integer(format(view).type) ? to_plain(view, DataType::f32) : view;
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
    tensor(result).starts_filled =
        tensor(result).pitch != tensor(result).size.z && (bits(type) <= 16 || in_fp32);
    const char* kernel = from == DataType::f16 && type == DataType::f32 ? "convert_p00" : "convert";
    emit({view.tensor}, result.tensor, KernelCall{.kernel = kernel, .cut = KernelCall::Cut::pixels});
    if (from == DataType::i8 && type == DataType::f16) bytes_[result.tensor] = view.tensor;
    return result;
}

std::optional<View> Builder::bytes_behind(const View& view) const {
    const auto found = bytes_.find(view.tensor);
    return found == bytes_.end() ? std::nullopt : std::optional(view.in(found->second));
}

}  // namespace vpu::compiler::lowering
