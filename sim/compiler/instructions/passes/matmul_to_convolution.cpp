#include "sim/compiler/instructions/optimisations.h"

namespace vpu::compiler::lowering {

View convolve_rows(Builder& builder, const View& left, const Filter& filter) {
    const int channels = left.rank() - 1;
    DpuOperator work;
    const View input =
        load_filter(builder, builder.arrange(left, builder.pixel_layout(left, channels)), filter, work);
    const Layout layout = builder.pixel_layout(input, channels);
    const TensorId read = builder.arrange(input, layout).tensor;
    View output = builder.allocate(layout.with_channels(filter.outputs));
    builder.emit({read}, output.tensor, std::move(work));
    return output;
}

const Pass matmul_to_convolution_pass{
    "matmul-to-convolution",
    "Makes a constant matrix the weights of a 1x1 convolution, which can be streamed and quantised"};

std::optional<View> matmul_to_convolution(Lowering& lowering, const View& left, const Node& node,
                                          bool transposed) {
    if (!lowering.runs(matmul_to_convolution_pass) || !lowering.is_known(node, 1) ||
        lowering.input(node, 1).shape.size() != 2 || left.rank() == 0)
        return std::nullopt;
    Numbers matrix = lowering.numbers(node, 1);
    matrix.shape.resize(4, 1);
    const Filter filter = Filter::from(std::move(matrix), transposed ? Axes{0, 2, 3, 1} : Axes{1, 2, 3, 0});

    if (filter.inputs <= max_summed_channels) return convolve_rows(lowering, left, filter);
    return sum_in_parts(lowering, filter.inputs, [&](std::int64_t first, std::int64_t count) {
        return convolve_rows(lowering, left.sliced(left.rank() - 1, first, count),
                             filter.for_inputs(first, count));
    });
}

}  // namespace vpu::compiler::lowering
