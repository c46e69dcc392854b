#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "models/isa/kernel_attributes.h"
#include "models/shave_kernels/arithmetic.h"
#include "models/shave_kernels/registry.h"
#include "models/support/error.h"

namespace vpu::kernels {
namespace {

double mean_of(Values group) { return total(group) / static_cast<double>(group.size()); }
double product_of(Values group) {
    return std::accumulate(group.begin(), group.end(), 1.0, std::multiplies());
}
double all_true(Values group) { return std::ranges::count(group, 0.0) == 0 ? 1 : 0; }
double any_true(Values group) { return std::ranges::count(group, 0.0) < std::ssize(group) ? 1 : 0; }

double l1_norm(Values group) {
    return std::accumulate(group.begin(), group.end(), 0.0,
                           [](double sum, double x) { return sum + std::abs(x); });
}

double l2_norm(Values group) { return std::sqrt(sum_of_squares(group)); }

/// Runtimes differ in what they make of an integer result that overflows, so none is chosen.
template <double (*function)(Values)>
void reduction(Call& call) {
    const AxisSet axes = call.input().axes(call.attributes<ReduceAttributes>().axes);
    const Array result = reduce_groups(call.input().load(), axes, function);
    call.write(result);
    const auto is_rounded = [](double value) { return std::abs(value) >= largest_exact_whole; };
    if (has_only_integers(call) &&
        (call.counts.saturated > 0 || std::ranges::any_of(result.values, is_rounded)))
        refuse("a result does not fit {}, or is beyond 2^53", name(call.output().type()));
}

template <typename Number, typename Order>
void extreme_in(Call& call) {
    const AxisSet axes = call.input().axes(call.attributes<ReduceAttributes>().axes);
    call.write(reduce_groups(call.input().load<Number>(), axes,
                             [](std::span<Number> group) { return std::ranges::max(group, Order()); }));
}

template <typename Order>
constexpr auto extreme = by_type<extreme_in<double, Order>, extreme_in<Whole, Order>>;

void run_root_mean_square(Call& call) {
    const auto attributes = call.attributes<ReduceSquareAttributes>();
    if (attributes.scale > 1) refuse("a scale of {} is not modelled", attributes.scale);
    call.write(
        reduce_groups(call.input().load(), call.input().axes(attributes.reduction.axes), [&](Values group) {
            return std::sqrt(std::pow(l2_norm(group), 2) / static_cast<double>(group.size()) +
                             attributes.epsilon);
        }));
}

template <typename Number>
void run_cum_sum(Call& call) {
    const auto attributes = call.attributes<CumSumAttributes>();
    ArrayOf<Number> array = call.input().load<Number>();
    transform_groups(array, 1U << call.input().axis(attributes.axis), call.pool, [&](std::span<Number> line) {
        Number sum = 0;
        for (std::size_t step = 0; step < line.size(); ++step) {
            Number& value = line[attributes.reverse != 0 ? line.size() - 1 - step : step];
            const Number before = std::exchange(sum, wrapped_sum(sum, value));
            value = attributes.exclusive != 0 ? before : sum;
        }
    });
    call.write(array);
}

}  // namespace

const Family families::reduce{
    {"cum_sum", by_type<run_cum_sum<double>, run_cum_sum<Whole>>},
    {"reduce_and", reduction<all_true>},
    {"reduce_l1", reduction<l1_norm>},
    {"reduce_l2", reduction<l2_norm>},
    {"reduce_max", extreme<std::less<>>},
    {"reduce_mean", reduction<mean_of>},
    {"reduce_min", extreme<std::greater<>>},
    {"reduce_or", reduction<any_true>},
    {"reduce_prod", reduction<product_of>},
    {"reduce_square", run_root_mean_square},
    {"reduce_sum", reduction<total>},
};

}  // namespace vpu::kernels
