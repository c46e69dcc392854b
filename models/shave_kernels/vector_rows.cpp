#include "models/shave_kernels/vector_rows.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "models/values/vector_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/shave_kernels/vector_rows.cpp"
#include <hwy/foreach_target.h>
// The order matters.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_NEON
HWY_BEFORE_NAMESPACE();
namespace vpu::HWY_NAMESPACE {

#include "models/values/vector_floats.inc"

// Each takes whole vectors only, and returns how many values that was.

std::size_t find_largest(std::span<const double> row, double& largest) {
    const hn::ScalableTag<double> d;
    auto even = Set(d, largest), odd = even;
    std::size_t i = 0;
    for (; i + 2 * Lanes(d) <= row.size(); i += 2 * Lanes(d)) {
        even = larger(LoadU(d, &row[i]), even);
        odd = larger(LoadU(d, &row[i + Lanes(d)]), odd);
    }
    if (!std::isnan(largest)) largest = GetLane(MaxOfLanes(d, larger(even, odd)));
    return i;
}

std::size_t exponentiate(std::span<double> row, double largest, double& sum) {
    const hn::ScalableTag<double> d;
    const auto vanishes_below = Set(d, -746);  // as all that a mask hides does
    auto sums = Zero(d);
    std::size_t i = 0;
    for (; i + Lanes(d) <= row.size(); i += Lanes(d)) {
        const auto x = LoadU(d, &row[i]) - Set(d, largest);
        const auto power = AllTrue(d, x < vanishes_below) ? Zero(d) : IfThenElse(IsNaN(x), x, Exp(d, x));
        StoreU(power, d, &row[i]);
        sums = sums + power;
    }
    sum = GetLane(SumOfLanes(d, sums));
    return i;
}

std::size_t scale_by(std::span<double> row, double factor) {
    const hn::ScalableTag<double> d;
    std::size_t i = 0;
    for (; i + Lanes(d) <= row.size(); i += Lanes(d)) StoreU(LoadU(d, &row[i]) * Set(d, factor), d, &row[i]);
    return i;
}

}  // namespace vpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#if HWY_ONCE
namespace vpu::kernels {

double largest_of(std::span<const double> row) {
    double largest = row.front();
    for (const double x : row.subspan(VPU_IN_VECTORS(find_largest(row, largest))))
        largest = std::max(largest, x);
    return largest;
}

double exponentiate(std::span<double> row, double largest) {
    double sum = 0;
    for (double& x : row.subspan(VPU_IN_VECTORS(exponentiate(row, largest, sum)))) {
        x = std::exp(x - largest);
        sum += x;
    }
    return sum;
}

void scale_by(std::span<double> row, double factor) {
    for (double& x : row.subspan(VPU_IN_VECTORS(scale_by(row, factor)))) x *= factor;
}

}  // namespace vpu::kernels
#endif
