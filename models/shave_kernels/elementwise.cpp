#include <algorithm>
#include <cmath>
#include <functional>

#include "models/isa/kernel_attributes.h"
#include "models/shave_kernels/registry.h"
#include "models/support/error.h"

namespace vpu::kernels {
namespace {

template <typename Number>
ArrayOf<Number> operand(const Call& call, int index) {
    return broadcast(call.inputs[index].load<Number>(), call.output().shape());
}

template <typename Operator, typename Number>
void binary_in(Call& call) {
    ArrayOf<Number> result = operand<Number>(call, 0);
    const ArrayOf<Number> other = operand<Number>(call, 1);
    std::ranges::transform(result.values, other.values, result.values.begin(),
                           [](Number a, Number b) { return static_cast<Number>(Operator()(a, b)); });
    call.write(result);
}

template <typename Operator>
constexpr auto binary = by_type<binary_in<Operator, double>, binary_in<Operator, Whole>>;

template <typename Operator>
void bitwise(Call& call) {
    if (!has_only_integers(call)) refuse("float tensors are not modelled");
    binary_in<Operator, Whole>(call);
}

void run_bitwise_not(Call& call) {
    if (!has_only_integers(call)) refuse("float tensors are not modelled");
    ArrayOf<Whole> array = call.input().load<Whole>();
    for (Whole& value : array.values) value = ~value;
    call.write(array);
}

template <bool to_left>
struct BitShift {
    Whole operator()(Whole a, Whole places) const {
        if (places < 0 || places > 63) refuse("a shift by {} bits is not modelled", places);
        return to_left ? a << places : a >> places;
    }
};

void run_right_shift(Call& call) {
    // Its highest bit would be taken for a sign.
    if (call.input().type() == DataType::u64) refuse("u64 tensors are not modelled");
    bitwise<BitShift<false>>(call);
}

/// Each value's place among the sorted bounds in the second input.
void run_bucketize(Call& call) {
    const bool includes_upper_bound = call.attributes<OneInteger>().value != 0;
    const std::vector<double> bounds = call.inputs[1].load().values;
    Array array = call.input().load();
    for (double& value : array.values) {
        const auto is_below = [&](double bound) {
            return includes_upper_bound ? bound < value : bound <= value;
        };
        value = std::ranges::partition_point(bounds, is_below) - bounds.begin();
    }
    call.write(array);
}

template <typename Number>
void select_in(Call& call) {
    const ArrayOf<Number> condition = operand<Number>(call, 0);
    const ArrayOf<Number> chosen = operand<Number>(call, 1);
    ArrayOf<Number> result = operand<Number>(call, 2);
    for (std::size_t i = 0; i < result.values.size(); ++i) {
        if (condition.values[i] != 0) result.values[i] = chosen.values[i];
    }
    call.write(result);
}

constexpr auto run_select = by_type<select_in<double>, select_in<Whole>>;

struct Quotient {
    double operator()(double a, double b) const { return a / b; }
    Whole operator()(Whole a, Whole b) const {
        if (b == 0) refuse("the integer {} is divided by zero", a);
        return b == -1 ? wrapped_product(a, b) : a / b;
    }
};

struct Remainder {
    double operator()(double a, double b) const { return std::fmod(a, b); }
    Whole operator()(Whole a, Whole b) const {
        return wrapped_difference(a, wrapped_product(b, Quotient()(a, b)));
    }
};

struct FloorMod {
    template <typename Number>
    Number operator()(Number a, Number b) const {
        const Number rest = Remainder()(a, b);
        return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
    }
};

struct Power {
    double operator()(double a, double b) const { return std::pow(a, b); }
    Whole operator()(Whole a, Whole b) const {
        if (b < 0) a = Quotient()(Whole{1}, a);  // then 0, 1 or -1, so only the exponent's last bit counts
        Whole result = 1;
        for (auto rest = static_cast<std::uint64_t>(b); rest != 0; rest /= 2, a = wrapped_product(a, a)) {
            if (rest % 2 != 0) result = wrapped_product(result, a);
        }
        return result;
    }
};

using Maximum = decltype([](auto a, auto b) { return std::max(a, b); });
using Minimum = decltype([](auto a, auto b) { return std::min(a, b); });
using OneOfTwo = decltype([](auto a, auto b) { return (a != 0) != (b != 0); });
using Prelu = decltype([](auto a, auto b) { return a < 0 ? wrapped_product(a, b) : a; });
using SquaredDifference = decltype([](auto a, auto b) {
    return wrapped_product(wrapped_difference(a, b), wrapped_difference(a, b));
});

}  // namespace

const Family families::elementwise{
    {"bucketize", run_bucketize, 2},
    {"eltwise_add", binary<Wrapping<std::plus<>>>, 2},
    {"eltwise_and", binary<std::logical_and<>>, 2},
    {"eltwise_bitwise_and", bitwise<std::bit_and<>>, 2},
    {"eltwise_bitwise_and_p00", bitwise<std::bit_and<>>, 2},
    {"eltwise_bitwise_left_shift", bitwise<BitShift<true>>, 2},
    {"eltwise_bitwise_not", run_bitwise_not},
    {"eltwise_bitwise_or", bitwise<std::bit_or<>>, 2},
    {"eltwise_bitwise_or_p00", bitwise<std::bit_or<>>, 2},
    {"eltwise_bitwise_right_shift", run_right_shift, 2},
    {"eltwise_bitwise_xor", bitwise<std::bit_xor<>>, 2},
    {"eltwise_bitwise_xor_p00", bitwise<std::bit_xor<>>, 2},
    {"eltwise_div", binary<Quotient>, 2},
    {"eltwise_equal", binary<std::equal_to<>>, 2},
    {"eltwise_floor_mod", binary<FloorMod>, 2},
    {"eltwise_greater", binary<std::greater<>>, 2},
    {"eltwise_greater_equal", binary<std::greater_equal<>>, 2},
    {"eltwise_less", binary<std::less<>>, 2},
    {"eltwise_less_equal", binary<std::less_equal<>>, 2},
    {"eltwise_logical_or", binary<std::logical_or<>>, 2},
    {"eltwise_logical_xor", binary<OneOfTwo>, 2},
    {"eltwise_max", binary<Maximum>, 2},
    {"eltwise_min", binary<Minimum>, 2},
    {"eltwise_mod", binary<Remainder>, 2},
    {"eltwise_mul", binary<Wrapping<std::multiplies<>>>, 2},
    {"eltwise_mul_inner_bcst3", binary<Wrapping<std::multiplies<>>>, 2},
    {"eltwise_not_equal", binary<std::not_equal_to<>>, 2},
    {"eltwise_power", binary<Power>, 2},
    {"eltwise_select", run_select, 3},
    {"eltwise_select_p00", run_select, 3},
    {"eltwise_select_p01", run_select, 3},
    {"eltwise_squared_difference", binary<SquaredDifference>, 2},
    {"eltwise_sub", binary<Wrapping<std::minus<>>>, 2},
    {"prelu_fp16", binary<Prelu>, 2},
};

}  // namespace vpu::kernels
