#include <algorithm>

#include "sim/compiler/instructions/optimisations.h"

namespace vpu::compiler::lowering {

const Pass scale_shift_to_depthwise_pass{
    "scale-shift-to-depthwise",
    "Multiplies by and adds constants per channel in the DPU instead of on the SHAVEs"};

View scale_shift(Builder& builder, const View& view, int axis, std::vector<float> factors,
                 std::vector<float> offsets) {
    if (view.rank() == 0) return scale_shift(builder, view.broadcast({1}), 0, factors, offsets);
    for (float& offset : offsets) offset = kept_from_zero(offset);
    const bool uniform = factors.size() == 1 && offsets.size() == 1;
    if (uniform) axis = builder.channel_axis(view);

    if (!builder.runs(scale_shift_to_depthwise_pass)) {
        View result = view;
        const auto apply = [&](const std::string& kernel, const std::vector<float>& values, float neutral) {
            if (std::ranges::count(values, neutral) == std::ssize(values)) return;
            Shape shape(view.rank(), 1);
            shape[axis] = std::ssize(values);
            result = are_lost_factors(values)
                         ? map_in_fp32(builder, kernel, result, shape, values)
                         : map_elements(builder, kernel, {result, builder.constant(shape, values)});
        };
        apply("eltwise_mul", factors, 1);
        apply("eltwise_add", offsets, 0);
        return result;
    }

    const View source = builder.format(view).type == DataType::f32 ? view : builder.to_half(view);
    const std::optional<View> whole = uniform ? builder.surroundings(source) : std::nullopt;
    const Layout layout = whole ? Layout::block(whole->shape) : builder.pixel_layout(source, axis);
    const View input = whole ? *whole : builder.arrange(source, layout);
    DpuOperator work;
    work.operation = DpuOperation::depthwise;
    work.channels = layout.size().z;
    work.weights = WeightBytes(half_bytes(std::vector<float>(work.channels, 1)));
    factors.resize(work.channels, float{factors[0]});
    offsets.resize(work.channels, float{offsets[0]});
    work.post.scale = std::move(factors);
    work.post.bias = std::move(offsets);
    View output = builder.allocate(layout);
    builder.emit({input.tensor}, output.tensor, std::move(work));
    return whole ? source.in(output.tensor) : output;
}

}  // namespace vpu::compiler::lowering
