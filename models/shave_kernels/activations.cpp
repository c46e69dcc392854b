#include <algorithm>
#include <cmath>
#include <numbers>

#include "models/isa/kernel_attributes.h"
#include "models/shave_kernels/arithmetic.h"
#include "models/shave_kernels/registry.h"
#include "models/values/float16.h"

namespace vpu::kernels {
namespace {

void activate(Call& call, const std::function<double(double)>& function) {
    Array array = call.input().load();
    for (double& value : array.values) value = function(value);
    call.write(array);
}

double soft_plus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }
double hard_sigmoid(double x) { return std::clamp(x + 3, 0.0, 6.0) / 6; }
double exact_gelu(double x) { return x / 2 * std::erfc(-x / std::numbers::sqrt2); }

/// Transformers take millions of these, so each fp16 value is computed once.
void run_gelu(Call& call) {
    if (call.input().type() != DataType::f16) return activate(call, exact_gelu);
    static const std::vector<float> table = [] {
        std::vector<float> results(1 << 16);
        for (std::size_t half = 0; half < results.size(); ++half)
            results[half] = static_cast<float>(exact_gelu(from_f16(half)));
        return results;
    }();
    Array array = call.input().load();
    for (double& value : array.values) value = table[to_f16(static_cast<float>(value))];
    call.write(array);
}

void run_clamp(Call& call) {
    auto limits = call.attributes<TwoReals>();
    if (!is_float(call.input().type())) {
        const TwoReals whole{std::ceil(limits.first), std::floor(limits.second)};
        if (bits(call.input().type()) <= 8 && (whole.first != limits.first || whole.second != limits.second))
            refuse("its limits are real values, and nothing gives the scale of its quantised tensor");
        limits = whole;
    }
    activate(call,
             [&](double x) { return std::min<double>(std::max<double>(x, limits.first), limits.second); });
}

void run_elu(Call& call) {
    const double alpha = call.attributes<OneReal>().value;
    activate(call, [&](double x) { return x > 0 ? x : alpha * std::expm1(x); });
}

void run_hard_sigmoid(Call& call) {
    const auto line = call.attributes<TwoReals>();
    activate(call, [&](double x) { return std::clamp(line.first * x + line.second, 0.0, 1.0); });
}

void run_leaky_relu(Call& call) {
    const double slope = call.attributes<OneReal>().value;
    activate(call, [&](double x) { return x < 0 ? slope * x : x; });
}

void run_round(Call& call) {
    const bool away = call.attributes<OneInteger>().value != 0;
    activate(call, [&](double x) { return away ? std::round(x) : std::nearbyint(x); });
}

void run_selu(Call& call) {
    const auto factors = call.attributes<TwoReals>();
    activate(call, [&](double x) { return factors.second * (x > 0 ? x : factors.first * std::expm1(x)); });
}

void run_swish(Call& call) {
    const double beta = call.attributes<OneReal>().value;
    activate(call, [&](double x) { return x * logistic(beta * x); });
}

/// Newton's method, from Polya's approximation.
double inverse_erf(double x) {
    double y = std::copysign(std::sqrt(-std::log1p(-x * x) * std::numbers::pi / 4), x);
    for (int step = 0; step < 10 && std::isfinite(y); ++step)
        y -= (std::erf(y) - x) * std::exp(y * y) / (2 * std::numbers::inv_sqrtpi);
    return y;
}

double magnitude(double x) { return std::abs(x); }
double tanh_gelu(double x) {
    return x * logistic(2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi * (x + 0.044715 * x * x * x));
}
double hard_swish(double x) { return x * hard_sigmoid(x); }
double mish(double x) { return x * std::tanh(soft_plus(x)); }
double negative(double x) { return -x; }
double rectify(double x) { return std::max(x, 0.0); }
double signum(double x) { return x == 0 ? 0 : std::copysign(1.0, x); }
double soft_sign(double x) { return x / (1 + std::abs(x)); }
double is_false(double x) { return x == 0 ? 1 : 0; }
double is_finite_number(double x) { return std::isfinite(x) ? 1 : 0; }
double is_infinity(double x) { return std::isinf(x) ? 1 : 0; }

template <double (*function)(double)>
void unary(Call& call) {
    activate(call, function);
}

}  // namespace

const Family families::activations{
    {"activation_abs", unary<magnitude>},
    {"activation_acos", unary<std::acos>},
    {"activation_acosh", unary<std::acosh>},
    {"activation_asin", unary<std::asin>},
    {"activation_asinh", unary<std::asinh>},
    {"activation_atan", unary<std::atan>},
    {"activation_atan_dma", unary<std::atan>, 2},  // the second input is scratch space
    {"activation_atanh", unary<std::atanh>},
    {"activation_ceil", unary<std::ceil>},
    {"activation_clamp", run_clamp},
    {"activation_cos", unary<std::cos>},
    {"activation_cosh", unary<std::cosh>},
    {"activation_elu", run_elu},
    {"activation_erf", unary<std::erf>},
    {"activation_erfinv", unary<inverse_erf>},
    {"activation_exp", unary<std::exp>},
    {"activation_floor", unary<std::floor>},
    {"activation_gelu", run_gelu},
    {"activation_gelu_tanh", unary<tanh_gelu>},
    {"activation_hardsigmoid", run_hard_sigmoid},
    {"activation_hsigmoid", unary<hard_sigmoid>},
    {"activation_hswish", unary<hard_swish>},
    {"activation_log", unary<std::log>},
    {"activation_mish", unary<mish>},
    {"activation_negative", unary<negative>},
    {"activation_relu", unary<rectify>},
    {"activation_selu", run_selu},
    {"activation_sigmoid", unary<logistic>},
    {"activation_sign", unary<signum>},
    {"activation_sin", unary<std::sin>},
    {"activation_sinh", unary<std::sinh>},
    {"activation_softplus", unary<soft_plus>},
    {"activation_softsign", unary<soft_sign>},
    {"activation_sqrt", unary<std::sqrt>},
    {"activation_swish", run_swish},
    {"activation_tan", unary<std::tan>},
    {"activation_tanh", unary<std::tanh>},
    {"eltwise_isfinite", unary<is_finite_number>},
    {"eltwise_isinf", unary<is_infinity>},
    {"eltwise_logical_not", unary<is_false>},
    {"leaky_relu_fp16", run_leaky_relu},
    {"round_fp16", run_round},
};

}  // namespace vpu::kernels
