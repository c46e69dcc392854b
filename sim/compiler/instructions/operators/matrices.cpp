#include <algorithm>

#include "models/support/error.h"
#include "sim/compiler/instructions/optimisations.h"
#include "sim/compiler/instructions/window.h"

namespace vpu::compiler::lowering {
namespace {

/// `[batch][M][K]` times `[batch or 1][N][K]`. The second one's pixels serve as weights.
View multiply_blocks(Builder& builder, const View& left, const View& right) {
    if (left.shape[2] > max_summed_channels) {
        return sum_in_parts(builder, left.shape[2], [&](std::int64_t first, std::int64_t count) {
            return multiply_blocks(builder, left.sliced(2, first, count), right.sliced(2, first, count));
        });
    }
    constexpr int patch = 4;
    const Layout layout = Layout::block(left.shape, left.shape[1] > patch ? patch : 1);
    const Layout rows = Layout::block(right.shape, channel_group);
    // The DPU takes signed bytes as weights, but cannot turn them.
    const bool takes_bytes =
        builder.runs(fuse_dequantise_pass) && right.inner_axis() == 2 && right.shape[2] % channel_group == 0;
    const View stored = takes_bytes ? builder.bytes_behind(right).value_or(right) : right;
    // The input's spare channels are only known to be finite, so zeros must meet them.
    const View weights = right.shape[2] % channel_group == 0 ? builder.arrange(stored, rows)
                                                             : builder.arrange_with_zeros(right, rows);
    const View input = builder.arrange(left, layout);
    View result = builder.allocate(layout.with_channels(right.shape[1]));
    DpuOperator work;
    work.channels = static_cast<int>(right.shape[1]);
    builder.emit({input.tensor, weights.tensor}, result.tensor, work);
    return result;
}

View multiply_by_matrix(Lowering& lowering, const View& left, const Node& node, bool transposed) {
    if (const auto product = matmul_to_convolution(lowering, left, node, transposed)) return *product;
    const View right = lowering.operand(node, 1);
    return multiply_views(lowering, left, transposed ? right.transposed({1, 0}) : right);
}

void require_floats(const Lowering& lowering, const Node& node) {
    if (!is_float(lowering.output(node).type)) refuse("products of integer matrices are not supported");
}

void lower_matmul(Lowering& lowering, const Node& node) {
    require_floats(lowering, node);
    const View left = lowering.operand(node, 0);
    // Only an outer product is computed in fp32, and that is a product of elements.
    lowering.define(node, lowering.in_fp32 ? multiply_by_input(lowering, left, node, 1)
                                           : multiply_by_matrix(lowering, left, node, false));
}

void lower_gemm(Lowering& lowering, const Node& node) {
    require_floats(lowering, node);
    View left = lowering.operand(node, 0);
    if (node.number("transA", 0) != 0) left = left.transposed({1, 0});
    View result = multiply_by_matrix(lowering, left, node, node.number("transB", 0) != 0);

    const float alpha = node.attribute("alpha", 1.0F), beta = node.attribute("beta", 1.0F);
    if (node.has(2) && beta != 0 && beta != 1 && lowering.is_known(node, 2)) {
        std::vector<float> terms = lowering.reals(node, 2);
        for (float& term : terms) term *= beta;
        if (alpha != 1) result = scale_shift(lowering, result, 1, {alpha}, {0});
        result = add(lowering, result, lowering.constant(lowering.input(node, 2).shape, terms));
    } else if (node.has(2) && beta != 0) {
        if (alpha != beta) result = scale_shift(lowering, result, 1, {alpha / beta}, {0});
        result = add_input_to(lowering, result, node, 2);
        if (beta != 1) result = scale_shift(lowering, result, 1, {beta}, {0});
    } else if (alpha != 1) {
        result = scale_shift(lowering, result, 1, {alpha}, {0});
    }
    lowering.define(node, result);
}

}  // namespace

View multiply_views(Builder& builder, View left, View right) {
    if (left.rank() == 1) left = builder.reshape(left, {1, left.shape[0]});
    if (right.rank() == 1) right = builder.reshape(right, {right.shape[0], 1});
    if (left.rank() < 2 || right.rank() < 2 || left.shape.back() != right.shape[right.rank() - 2])
        refuse("its matrices do not fit one another");
    const std::int64_t rows = left.shape[left.rank() - 2], depth = left.shape.back(),
                       columns = right.shape.back();

    const Shape shape = broadcast_shapes({left.shape.begin(), left.shape.end() - 2},
                                         {right.shape.begin(), right.shape.end() - 2});
    const std::int64_t batch = volume(shape);
    const auto with = [&](std::int64_t height, std::int64_t width) {
        Shape whole = shape;
        whole.insert(whole.end(), {height, width});
        return whole;
    };
    left = builder.reshape(builder.to_half(left).broadcast(with(rows, depth)), {batch, rows, depth});
    right = builder.to_half(right);
    right = volume(right.shape) == depth * columns
                ? builder.reshape(right, {1, depth, columns})
                : builder.reshape(right.broadcast(with(depth, columns)), {batch, depth, columns});
    return builder.reshape(multiply_blocks(builder, left, right.transposed({0, 2, 1})), with(rows, columns));
}

const Operators matrix_operators{{"Einsum", lower_einsum}, {"Gemm", lower_gemm}, {"MatMul", lower_matmul}};

}  // namespace vpu::compiler::lowering
