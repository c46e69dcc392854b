#include <algorithm>
#include <cmath>
#include <numbers>

#include "models/isa/kernel_attributes.h"
#include "models/shave_kernels/arithmetic.h"
#include "models/shave_kernels/registry.h"
#include "models/values/float16.h"
#include "models/values/float16_runs.h"

namespace vpu::kernels {
namespace {

void activate(Call& call, const std::function<double(double)>& function) {
    call.transform_rows(1, [&](Values part) { std::ranges::transform(part, part.begin(), function); });
}

std::vector<double> tabulate(double (*function)(double), ThreadPool& pool) {
    std::vector<double> results(1 << 16);
    pool.for_ranges(results.size(), 1, [&](std::size_t first, std::size_t end, int /*thread*/) {
        for (std::size_t half = first; half < end; ++half) results[half] = function(from_f16(half));
    });
    return results;
}

void look_up_all(Call& call, const std::vector<double>& table) {
    call.transform_rows(1, [&](Values part) {
        std::vector<std::uint8_t> halves(2 * part.size());
        narrow_to_f16<double>(part.data(), part.size(), halves.data());
        for (std::size_t i = 0; i < part.size(); ++i) part[i] = table[halves[2 * i] | halves[2 * i + 1] << 8];
    });
}

/// Networks take millions of these, so a large call has the function computed once for each fp16 value. Its
/// table takes 512 KiB.
template <double (*function)(double)>
void unary(Call& call) {
    constexpr std::int64_t least_elements = 4096;
    if (call.input().type() != DataType::f16 || call.output().type() != DataType::f16 ||
        element_count(call.input().shape()) < least_elements)
        return activate(call, function);
    static const std::vector<double> table = tabulate(function, call.pool);
    look_up_all(call, table);
}

double soft_plus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }
double hard_sigmoid(double x) { return std::clamp(x + 3, 0.0, 6.0) / 6; }
double exact_gelu(double x) { return x / 2 * std::erfc(-x / std::numbers::sqrt2); }
double silu(double x) { return x * logistic(x); }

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
    if (beta == 1) return unary<silu>(call);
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
    {"activation_gelu", unary<exact_gelu>},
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
