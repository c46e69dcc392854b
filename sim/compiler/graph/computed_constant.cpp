#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/values/float16.h"
#include "sim/compiler/graph/steps.h"

namespace vpu::compiler {
namespace {

/// Holds every `float` and every 64-bit integer exactly.
using Wide = long double;
using Wides = std::vector<Wide>;

Wides widened(const Constant& content) {
    return std::visit([](const auto& numbers) { return Wides(numbers.begin(), numbers.end()); }, content);
}

/// The low 64 bits of a number's whole part.
std::uint64_t low_bits(Wide x) {
    const auto magnitude = static_cast<std::uint64_t>(std::abs(x));
    return x < 0 ? 0 - magnitude : magnitude;
}

/// Integers are truncated. Beyond their type's range they wrap, saturate or are refused, as the operator has
/// it.
Constant narrowed(const Wides& numbers, DataType type, std::string_view op) {
    using enum DataType;
    if (is_float(type)) {
        Reals reals(numbers.begin(), numbers.end());
        if (type == f16)
            std::ranges::transform(reals, reals.begin(), [](float x) { return from_f16(to_f16(x)); });
        return reals;
    }
    const Wide range = std::ldexp(Wide{1}, bits(type)),
               least = type == u8 || type == u4 || type == u32 ? 0 : -range / 2;
    const bool wraps = op != "Pow" && !op.starts_with("Reduce");
    Integers integers(numbers.size());
    std::ranges::transform(numbers, integers.begin(), [&](Wide x) {
        if (op == "QuantizeLinear") x = std::isnan(x) ? 0 : std::clamp(x, least, least + range - 1);
        if (!(wraps ? std::abs(x) < 0x1p64L : x >= least && x < least + range))
            throw Unsupported(
                fmt::format("its result {} does not fit {}", static_cast<double>(x), name(type)));
        const std::uint64_t kept = (low_bits(x) - low_bits(least)) & low_bits(range - 1);
        return static_cast<std::int64_t>(kept + low_bits(least));
    });
    return integers;
}

Wide wrapped_product(Wide x, Wide y) { return static_cast<std::int64_t>(low_bits(x) * low_bits(y)); }

const std::map<std::string_view, Wide (*)(Wide)> unary_functions = {
    {"Cast", [](Wide x) { return x; }},
    {"Neg", [](Wide x) { return -x; }},
    {"Abs", [](Wide x) { return std::abs(x); }},
    {"Not", [](Wide x) -> Wide { return x == 0; }},
    {"Relu", [](Wide x) { return std::max<Wide>(x, 0); }},
    {"Sqrt", [](Wide x) { return std::sqrt(x); }},
    {"Reciprocal", [](Wide x) { return 1 / x; }},
    {"Exp", [](Wide x) { return std::exp(x); }},
    {"Log", [](Wide x) { return std::log(x); }},
    {"Sin", [](Wide x) { return std::sin(x); }},
    {"Cos", [](Wide x) { return std::cos(x); }},
    {"Tanh", [](Wide x) { return std::tanh(x); }},
    {"Erf", [](Wide x) { return std::erf(x); }},
    {"Sigmoid", [](Wide x) { return 1 / (1 + std::exp(-x)); }},
    {"Floor", [](Wide x) { return std::floor(x); }},
    {"Ceil", [](Wide x) { return std::ceil(x); }},
    {"Round", [](Wide x) { return std::nearbyint(x); }}};

const std::map<std::string_view, Wide (*)(Wide, Wide)> binary_functions = {
    {"Add", [](Wide x, Wide y) { return x + y; }},
    {"Sub", [](Wide x, Wide y) { return x - y; }},
    {"Mul", [](Wide x, Wide y) { return x * y; }},
    {"Div", [](Wide x, Wide y) { return x / y; }},
    {"Pow", [](Wide x, Wide y) { return std::pow(x, y); }},
    {"Mod", [](Wide x, Wide y) { return x - std::floor(x / y) * y; }},
    {"fmod", [](Wide x, Wide y) { return std::fmod(x, y); }},
    {"Min", [](Wide x, Wide y) { return std::min(x, y); }},
    {"Max", [](Wide x, Wide y) { return std::max(x, y); }},
    {"And", [](Wide x, Wide y) -> Wide { return x != 0 && y != 0; }},
    {"Or", [](Wide x, Wide y) -> Wide { return x != 0 || y != 0; }},
    {"Xor", [](Wide x, Wide y) -> Wide { return (x != 0) != (y != 0); }},
    {"Equal", [](Wide x, Wide y) -> Wide { return x == y; }},
    {"Less", [](Wide x, Wide y) -> Wide { return x < y; }},
    {"LessOrEqual", [](Wide x, Wide y) -> Wide { return x <= y; }},
    {"Greater", [](Wide x, Wide y) -> Wide { return x > y; }},
    {"GreaterOrEqual", [](Wide x, Wide y) -> Wide { return x >= y; }}};

Wides quantised(const Site& site) {
    const Reals &reals = site.reals(0), &scales = site.reals(1);
    const Integers& zero_points = site.integers(2);
    const std::size_t run =
        scales.size() == 1 ? 1 : elements(std::span(site.shape()).subspan(site.axis(1) + 1));
    Wides result(reals.size());
    for (std::size_t index = 0; index < result.size(); ++index) {
        const std::size_t channel = index / run % scales.size();
        result[index] = std::nearbyint(reals[index] / scales[channel]) +
                        (zero_points.empty() ? Wide{0} : zero_points[channel]);
    }
    return result;
}

std::optional<Wides> computed(const Site& site) {
    const std::string_view op =
        site.node.number("fmod", 0) != 0 && site.node.op == "Mod" ? std::string_view("fmod") : site.node.op;
    const auto whole = [&](std::size_t input) { return widened(*site.input(input).constant); };
    const auto spread = [&](std::size_t input) { return widened(broadcast_input(site, input)); };
    Wides result;
    if (const auto unary = unary_functions.find(op); unary != unary_functions.end()) {
        result = whole(0);
        std::ranges::transform(result, result.begin(), unary->second);
        if (site.output().is_boolean)
            std::ranges::replace_if(
                result, [](Wide x) { return x != 0; }, 1);
    } else if (const auto binary = binary_functions.find(op); binary != binary_functions.end()) {
        result = spread(0);
        const bool wraps = op == "Mul" && !is_float(site.input(0).type) && !is_float(site.input(1).type);
        std::ranges::transform(result, spread(1), result.begin(), wraps ? wrapped_product : binary->second);
    } else if (op == "Where") {
        const Wides condition = spread(0), chosen = spread(1);
        result = spread(2);
        for (std::size_t index = 0; index < result.size(); ++index) {
            if (condition[index] != 0) result[index] = chosen[index];
        }
    } else if (op == "Clip") {
        result = whole(0);
        for (Wide& x : result) {
            if (site.node.has(1)) x = std::max(x, whole(1).at(0));
            if (site.node.has(2)) x = std::min(x, whole(2).at(0));
        }
    } else if (op == "Range") {
        const Wide start = whole(0)[0], step = whole(2)[0];
        for (std::int64_t index = 0; index < site.output().shape[0]; ++index)
            result.push_back(start + index * step);
    } else if (op == "QuantizeLinear") {
        result = quantised(site);
    } else if ((op == "ReduceProd" || op == "ReduceSum") && elements(site.output().shape) == 1) {
        const Wides all = whole(0);
        result = {op == "ReduceSum" ? std::reduce(all.begin(), all.end())
                                    : std::reduce(all.begin(), all.end(), Wide{1}, std::multiplies())};
    } else {
        return std::nullopt;
    }
    return result;
}

}  // namespace

std::optional<Constant> computed_constant(const Site& site) {
    const std::optional<Wides> result = computed(site);
    if (!result) return std::nullopt;
    return narrowed(*result, site.output().type, site.node.op);
}

}  // namespace vpu::compiler
