#include <algorithm>
#include <cmath>

#include "models/isa/kernel_attributes.h"
#include "models/support/error.h"
#include "sim/compiler/instructions/lowering.h"

namespace vpu::compiler::lowering {
namespace {

constexpr auto unary_kernels = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"Acos", "activation_acos"},         {"Acosh", "activation_acosh"},
    {"Asin", "activation_asin"},         {"Asinh", "activation_asinh"},
    {"Atan", "activation_atan"},         {"Atanh", "activation_atanh"},
    {"Ceil", "activation_ceil"},         {"Cos", "activation_cos"},
    {"Cosh", "activation_cosh"},         {"Erf", "activation_erf"},
    {"Exp", "activation_exp"},           {"Floor", "activation_floor"},
    {"HardSwish", "activation_hswish"},  {"Log", "activation_log"},
    {"Mish", "activation_mish"},         {"Neg", "activation_negative"},
    {"Not", "eltwise_logical_not"},      {"Sigmoid", "activation_sigmoid"},
    {"Sign", "activation_sign"},         {"Sin", "activation_sin"},
    {"Sinh", "activation_sinh"},         {"Softplus", "activation_softplus"},
    {"Softsign", "activation_softsign"}, {"Sqrt", "activation_sqrt"},
    {"Tan", "activation_tan"},           {"Tanh", "activation_tanh"},
});

void activate(Lowering& lowering, const Node& node, std::string_view kernel,
              std::vector<std::uint8_t> attributes = {}) {
    KernelCall call;
    call.kernel = kernel;
    call.attributes = std::move(attributes);
    const DataType type = lowering.output(node).type;
    lowering.define(node, map_elements(lowering, call, {lowering.operand(node, 0)},
                                       is_float(type) ? DataType::f16 : type));
}

std::vector<std::uint8_t> one_real(float value) {
    return kernels::encode_attributes(kernels::OneReal{value}, 4);
}
std::vector<std::uint8_t> two_reals(float first, float second) {
    return kernels::encode_attributes(kernels::TwoReals{first, second}, 4);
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
    for (const auto& [op, kernel] : unary_kernels) {
        if (op == node.op) activate(lowering, node, kernel);
    }
}

void lower_elu(Lowering& lowering, const Node& node) {
    activate(lowering, node, "activation_elu", one_real(node.attribute("alpha", 1.0F)));
}
void lower_swish(Lowering& lowering, const Node& node) {
    activate(lowering, node, "activation_swish", one_real(node.attribute("alpha", 1.0F)));
}
void lower_round(Lowering& lowering, const Node& node) {
    activate(lowering, node, "round_fp16", kernels::encode_attributes(kernels::OneInteger{0}, 4));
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
        return !Lowering::has(node, bound) || lowering.is_known(node, bound);
    };
    if (is_float(type) && !lowering.in_fp32 && is_fixed(1) && is_fixed(2)) {
        PostProcessing post;
        if (Lowering::has(node, 2)) post.high = lowering.reals(node, 2).at(0);
        if (Lowering::has(node, 1))
            post.low = std::min(kept_from_zero(lowering.reals(node, 1).at(0)), post.high);
        // For floats, the PPE has an upper limit but no lower one other than ReLU's.
        if ((post.low == 0 || std::isinf(post.low)) && post.high >= 0)
            return lowering.define(node, lowering.post_process(view, post));
        return activate(lowering, node, "activation_clamp", two_reals(post.low, post.high));
    }
    for (const std::size_t bound : {1, 2}) {
        if (!Lowering::has(node, bound)) continue;
        KernelCall call;
        call.kernel = bound == 1 ? "eltwise_max" : "eltwise_min";
        view = map_elements(lowering, call, {view, lowering.operand(node, bound)},
                            is_float(type) ? DataType::f16 : type);
    }
    lowering.define(node, view);
}

}  // namespace

std::span<const Operator> activation_operators() {
    static const std::vector<Operator> all = [] {
        std::vector<Operator> list{
            {"Abs", lower_abs},
            {"Clip", lower_clip},
            {"Elu", lower_elu},
            {"Gelu", lower_gelu},
            {"HardSigmoid", lower_hard_sigmoid},
            {"LeakyRelu", lower_leaky_relu},
            {"PRelu", lower_prelu},
            {"Reciprocal", lower_reciprocal},
            {"Relu", lower_relu},
            {"Round", lower_round},
            {"Selu", lower_selu},
            {"Swish", lower_swish},
        };
        for (const auto& entry : unary_kernels) list.push_back({entry.first, lower_unary});
        return list;
    }();
    return all;
}

}  // namespace vpu::compiler::lowering
