#include <algorithm>
#include <cmath>
#include <functional>

#include "models/shave_kernels/registry.h"
#include "models/support/error.h"

namespace vpu::kernels {
namespace {

Array operand(const Call& call, int index) {
    return broadcast(call.inputs[index].load(), call.output().shape());
}

void combine(Call& call, double (*function)(double, double)) {
    Array result = operand(call, 0);
    const Array other = operand(call, 1);
    std::ranges::transform(result.values, other.values, result.values.begin(), function);
    call.write(result);
}

template <typename Operator>
void binary(Call& call) {
    combine(call, [](double a, double b) { return static_cast<double>(Operator()(a, b)); });
}

template <typename Operator>
void bitwise(Call& call) {
    if (is_float(call.inputs[0].type()) || is_float(call.inputs[1].type()))
        refuse("float tensors are not modelled");
    combine(call, [](double a, double b) {
        return static_cast<double>(Operator()(static_cast<std::int64_t>(a), static_cast<std::int64_t>(b)));
    });
}

void run_bitwise_not(Call& call) {
    // A byte can be a number or a Boolean, whose complements differ.
    if (call.input().type() != DataType::i32) refuse("only i32 tensors are modelled");
    Array array = call.input().load();
    for (double& value : array.values) value = -1 - value;
    call.write(array);
}

void run_select(Call& call) {
    const Array condition = operand(call, 0);
    const Array chosen = operand(call, 1);
    Array result = operand(call, 2);
    for (std::size_t i = 0; i < result.values.size(); ++i) {
        if (condition.values[i] != 0) result.values[i] = chosen.values[i];
    }
    call.write(result);
}

using FloorMod = decltype([](double a, double b) { return a - b * std::floor(a / b); });
using Maximum = decltype([](double a, double b) { return std::max(a, b); });
using Minimum = decltype([](double a, double b) { return std::min(a, b); });
using OneOfTwo = decltype([](double a, double b) { return (a != 0) != (b != 0); });
using Power = decltype([](double a, double b) { return std::pow(a, b); });
using Prelu = decltype([](double a, double b) { return a < 0 ? a * b : a; });
using Remainder = decltype([](double a, double b) { return std::fmod(a, b); });
using SquaredDifference = decltype([](double a, double b) { return (a - b) * (a - b); });

}  // namespace

Family elementwise() {
    static constexpr auto all = std::to_array<Kernel>({
        {"eltwise_add", binary<std::plus<>>, 2},
        {"eltwise_and", binary<std::logical_and<>>, 2},
        {"eltwise_bitwise_and", bitwise<std::bit_and<>>, 2},
        {"eltwise_bitwise_and_p00", bitwise<std::bit_and<>>, 2},
        {"eltwise_bitwise_not", run_bitwise_not},
        {"eltwise_bitwise_or", bitwise<std::bit_or<>>, 2},
        {"eltwise_bitwise_or_p00", bitwise<std::bit_or<>>, 2},
        {"eltwise_bitwise_xor", bitwise<std::bit_xor<>>, 2},
        {"eltwise_bitwise_xor_p00", bitwise<std::bit_xor<>>, 2},
        {"eltwise_div", binary<std::divides<>>, 2},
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
        {"eltwise_mul", binary<std::multiplies<>>, 2},
        {"eltwise_mul_inner_bcst3", binary<std::multiplies<>>, 2},
        {"eltwise_not_equal", binary<std::not_equal_to<>>, 2},
        {"eltwise_power", binary<Power>, 2},
        {"eltwise_select", run_select, 3},
        {"eltwise_select_p00", run_select, 3},
        {"eltwise_select_p01", run_select, 3},
        {"eltwise_squared_difference", binary<SquaredDifference>, 2},
        {"eltwise_sub", binary<std::minus<>>, 2},
        {"prelu_fp16", binary<Prelu>, 2},
    });
    return all;
}

}  // namespace vpu::kernels
