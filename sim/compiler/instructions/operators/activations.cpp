#include <algorithm>
#include <cmath>
#include <numbers>

#include "models/isa/kernel_attributes.h"
#include "sim/compiler/instructions/lowering.h"

namespace vpu::compiler::lowering {
namespace {

double logistic(double x) { return 1 / (1 + std::exp(-x)); }

/// Nothing, unless a lookup table suits it.
std::function<double(double)> curve_of(const Node& node, std::string_view kernel) {
    using std::numbers::inv_sqrtpi, std::numbers::sqrt2;
    const double alpha = node.attribute("alpha", kernel == "activation_swish" ? 1.0F : 0.2F),
                 beta = node.attribute("beta", 0.5F);
    if (kernel == "activation_sigmoid") return logistic;
    if (kernel == "activation_tanh") return [](double x) { return std::tanh(x); };
    if (kernel == "activation_swish") return [=](double x) { return x * logistic(alpha * x); };
    if (kernel == "activation_hardsigmoid")
        return [=](double x) { return std::clamp(alpha * x + beta, 0.0, 1.0); };
    if (kernel == "activation_hswish") return [](double x) { return x * std::clamp(x / 6 + 0.5, 0.0, 1.0); };
    if (kernel == "activation_gelu") return [](double x) { return x / 2 * std::erfc(-x / sqrt2); };
    if (kernel != "activation_gelu_tanh") return nullptr;
    return [](double x) { return x * logistic(2 * sqrt2 * inv_sqrtpi * (x + 0.044715 * x * x * x)); };
}

void activate(Lowering& lowering, const Node& node, std::string_view kernel,
              std::vector<std::uint8_t> attributes = {}) {
    const View result = map_elements(lowering, kernel, {lowering.operand(node, 0)},
                                     lowering.output(node).type, std::move(attributes));
    std::get<KernelCall>(lowering.network.instructions.back().work).curve = curve_of(node, kernel);
    lowering.define(node, result);
}

std::vector<std::uint8_t> one_real(float value) { return encoded(kernels::OneReal{value}); }
std::vector<std::uint8_t> two_reals(float first, float second) {
    return encoded(kernels::TwoReals{first, second});
}

void lower_abs(Lowering& lowering, const Node& node) {
    lowering.define(node, magnitudes(lowering, lowering.operand(node, 0), lowering.output(node).type));
}

/// The activation kernels compute in floats.
void lower_on_integers(Lowering& lowering, const Node& node) {
    const DataType type = lowering.output(node).type;
    View view = lowering.to_plain(lowering.operand(node, 0), type);
    const auto apply = [&](const std::string& kernel, std::int64_t number) {
        view = map_integers(lowering, kernel, view, number, type);
    };
    if (node.op == "Neg") apply("eltwise_mul", -1);
    if (node.op == "Relu") apply("eltwise_max", 0);
    if (node.op == "Sign") apply("eltwise_min", 1);
    if (node.op == "Sign" && type != DataType::u8 && type != DataType::u32) apply("eltwise_max", -1);
    lowering.define(node, view);
}

void lower_unary(Lowering& lowering, const Node& node) {
    if ((node.op == "Neg" || node.op == "Sign") && !is_float(lowering.output(node).type))
        return lower_on_integers(lowering, node);
    activate(lowering, node, operator_of(node).kernel);
}

void lower_with_alpha(Lowering& lowering, const Node& node) {
    activate(lowering, node, operator_of(node).kernel, one_real(node.attribute("alpha", 1.0F)));
}
void lower_round(Lowering& lowering, const Node& node) {
    activate(lowering, node, "round_fp16", encoded(kernels::OneInteger{0}));
}

void lower_selu(Lowering& lowering, const Node& node) {
    activate(lowering, node, "activation_selu",
             two_reals(node.attribute("alpha", 1.6732632F), node.attribute("gamma", 1.0507010F)));
}

void lower_hard_sigmoid(Lowering& lowering, const Node& node) {
    activate(lowering, node, "activation_hardsigmoid",
             two_reals(node.attribute("alpha", 0.2F), node.attribute("beta", 0.5F)));
}

void lower_gelu(Lowering& lowering, const Node& node) {
    const bool with_tanh = node.attribute<std::string>("approximate", "none") == "tanh";
    activate(lowering, node, with_tanh ? "activation_gelu_tanh" : "activation_gelu");
}

void lower_reciprocal(Lowering& lowering, const Node& node) {
    lowering.define(node,
                    map_elements(lowering, "eltwise_div", {lowering.scalar(1), lowering.operand(node, 0)}));
}

void leak(Lowering& lowering, const Node& node, float slope) {
    if (slope < 0 || slope > 1) return activate(lowering, node, "leaky_relu_fp16", one_real(slope));
    lowering.define(node, lowering.post_process(lowering.operand(node, 0), {.slope = slope}));
}

void lower_relu(Lowering& lowering, const Node& node) {
    if (is_wide_integer(lowering.output(node).type)) return lower_on_integers(lowering, node);
    if (lowering.in_fp32) return activate(lowering, node, "activation_relu");
    lowering.define(node, lowering.post_process(lowering.operand(node, 0), {.low = 0}));
}
void lower_leaky_relu(Lowering& lowering, const Node& node) {
    leak(lowering, node, node.attribute("alpha", 0.01F));
}

void lower_prelu(Lowering& lowering, const Node& node) {
    if (lowering.is_known(node, 1)) {
        const std::vector<float> slopes = lowering.reals(node, 1);
        if (std::ranges::count(slopes, slopes.at(0)) == std::ssize(slopes))
            return leak(lowering, node, slopes[0]);
    }
    lowering.define(
        node, map_elements(lowering, "prelu_fp16", {lowering.operand(node, 0), lowering.operand(node, 1)}));
}

void lower_clip(Lowering& lowering, const Node& node) {
    const DataType type = lowering.output(node).type;
    View view = lowering.operand(node, 0);
    const auto is_fixed = [&](std::size_t bound) {
        return !node.has(bound) || lowering.is_known(node, bound);
    };
    if (is_float(type) && !lowering.in_fp32 && is_fixed(1) && is_fixed(2)) {
        PostProcessing post;
        if (node.has(2)) post.high = lowering.reals(node, 2).at(0);
        if (node.has(1)) post.low = std::min(kept_from_zero(lowering.reals(node, 1).at(0)), post.high);
        // For floats, the PPE has an upper limit but no lower one other than ReLU's.
        if ((post.low == 0 || std::isinf(post.low)) && post.high >= 0)
            return lowering.define(node, lowering.post_process(view, post));
        return activate(lowering, node, "activation_clamp", two_reals(post.low, post.high));
    }
    for (const std::size_t bound : {1, 2}) {
        if (!node.has(bound)) continue;
        view = map_elements(lowering, bound == 1 ? "eltwise_max" : "eltwise_min",
                            {view, lowering.operand(node, bound)}, type);
    }
    lowering.define(node, view);
}

}  // namespace

const Operators activation_operators{
    {"Abs", lower_abs},
    {"Acos", lower_unary, "activation_acos"},
    {"Acosh", lower_unary, "activation_acosh"},
    {"Asin", lower_unary, "activation_asin"},
    {"Asinh", lower_unary, "activation_asinh"},
    {"Atan", lower_unary, "activation_atan"},
    {"Atanh", lower_unary, "activation_atanh"},
    {"Ceil", lower_unary, "activation_ceil"},
    {"Clip", lower_clip},
    {"Cos", lower_unary, "activation_cos"},
    {"Cosh", lower_unary, "activation_cosh"},
    {"Elu", lower_with_alpha, "activation_elu"},
    {"Erf", lower_unary, "activation_erf"},
    {"Exp", lower_unary, "activation_exp"},
    {"Floor", lower_unary, "activation_floor"},
    {"Gelu", lower_gelu},
    {"HardSigmoid", lower_hard_sigmoid},
    {"HardSwish", lower_unary, "activation_hswish"},
    {"LeakyRelu", lower_leaky_relu},
    {"Log", lower_unary, "activation_log"},
    {"Mish", lower_unary, "activation_mish"},
    {"Neg", lower_unary, "activation_negative"},
    {"Not", lower_unary, "eltwise_logical_not"},
    {"PRelu", lower_prelu},
    {"Reciprocal", lower_reciprocal},
    {"Relu", lower_relu},
    {"Round", lower_round},
    {"Selu", lower_selu},
    {"Sigmoid", lower_unary, "activation_sigmoid"},
    {"Sign", lower_unary, "activation_sign"},
    {"Sin", lower_unary, "activation_sin"},
    {"Sinh", lower_unary, "activation_sinh"},
    {"Softplus", lower_unary, "activation_softplus"},
    {"Softsign", lower_unary, "activation_softsign"},
    {"Sqrt", lower_unary, "activation_sqrt"},
    {"Swish", lower_with_alpha, "activation_swish"},
    {"Tan", lower_unary, "activation_tan"},
    {"Tanh", lower_unary, "activation_tanh"},
};

}  // namespace vpu::compiler::lowering
