#include "models/support/error.h"
#include "sim/compiler/instructions/optimisations.h"

namespace vpu::compiler::lowering {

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
    if (filter.inputs != left.shape.back()) refuse("its matrices do not fit one another");

    const int channels = left.rank() - 1;
    DpuOperator work;
    const View input =
        load_filter(lowering, lowering.arrange(left, lowering.pixel_layout(left, channels)), filter, work);
    const Layout layout = lowering.pixel_layout(input, channels);
    const TensorId read = lowering.arrange(input, layout).tensor;
    const View output = lowering.allocate(layout.with_channels(filter.outputs));
    lowering.emit({read}, output.tensor, std::move(work));
    return output;
}

}  // namespace vpu::compiler::lowering
