#include "sim/session/values/output_error.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace vpu {
namespace {

/// Wide enough for every 64-bit integer, and for the square of every double.
using Exact = long double;

Exact exact_at(const Tensor& tensor, std::int64_t index) {
    if (tensor.type.is_real()) return tensor.real_at(index);
    const std::int64_t value = tensor.integer_at(index);
    if (tensor.type.kind == ElementType::Kind::natural) return static_cast<std::uint64_t>(value);
    return value;
}

}  // namespace

OutputError output_error(const Tensor& output, const Tensor& expected, double tolerance) {
    constexpr auto boolean = ElementType::Kind::boolean;
    const bool is_exact = output.type.kind == boolean || expected.type.kind == boolean ||
                          (!output.type.is_real() && output.type.bytes >= 4);
    OutputError error{.tolerance = is_exact ? 0 : tolerance};
    if (output.shape != expected.shape &&
        (element_count(output.shape) != 1 || element_count(expected.shape) != 1)) {
        return {HUGE_VAL, HUGE_VAL, error.tolerance,
                fmt::format("its shape is {}, and {} is expected", shape_text(output.shape),
                            shape_text(expected.shape))};
    }
    Exact error_squares = 0;
    Exact expected_squares = 0;
    Exact least = HUGE_VAL;
    Exact most = -HUGE_VAL;
    for (std::int64_t index = 0, count = element_count(output.shape); index < count; ++index) {
        const Exact got = exact_at(output, index);
        const Exact wanted = exact_at(expected, index);
        least = std::min(least, wanted);
        most = std::max(most, wanted);
        if (std::isfinite(wanted)) expected_squares += wanted * wanted;
        if (got == wanted || (std::isnan(got) && std::isnan(wanted))) continue;
        const Exact distance = std::isnan(got - wanted) ? HUGE_VAL : std::abs(got - wanted);
        error_squares += distance * distance;
        error.max_absolute = std::max(error.max_absolute, static_cast<double>(distance));
    }
    if (error_squares == 0) return error;
    error.relative_l2 = static_cast<double>(std::sqrt(error_squares / expected_squares));
    if (!error.matches()) return error;

    // Quantisation moves many integers a little. One that is far off has wrapped, or is a wrong label.
    const double allowed =
        std::max(1.0, part_tolerance_factor * tolerance * static_cast<double>(most - least));
    if (!output.type.is_real() && error.max_absolute > allowed) {
        error.wrong_part = fmt::format("an element is off by {:g}, and {:g} is allowed", error.max_absolute,
                                       std::floor(allowed));
    } else if (const auto channel = find_wrong_channel(output, expected, tolerance)) {
        error.wrong_part = fmt::format("index {} of axis {} has a relative L2 error of {:.3g}",
                                       channel->index, channel->axis, channel->relative_l2);
    }
    return error;
}

}  // namespace vpu
