#include "sim/tensors/output_error.h"

#include <algorithm>
#include <cmath>

namespace vpu {

OutputError output_error(const Tensor& output, const Tensor& expected, double tolerance) {
    OutputError error{.tolerance = output.type.is_real() || output.type.bytes < 4 ? tolerance : 0};
    double error_squares = 0;
    double expected_squares = 0;
    for (std::int64_t index = 0, count = element_count(output.shape); index < count; ++index) {
        const double got = output.real_at(index);
        const double wanted = expected.real_at(index);
        if (std::isfinite(wanted)) expected_squares += wanted * wanted;
        if (got == wanted || (std::isnan(got) && std::isnan(wanted))) continue;
        const double distance = std::isnan(got - wanted) ? HUGE_VAL : std::abs(got - wanted);
        error_squares += distance * distance;
        error.max_absolute = std::max(error.max_absolute, distance);
    }
    if (error_squares > 0) error.relative_l2 = std::sqrt(error_squares / expected_squares);
    return error;
}

}  // namespace vpu
