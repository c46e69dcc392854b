#include "sim/analysis/range.h"

#include <cmath>

#include "sim/analysis/findings.h"

namespace vpu {

RangeFactors range_factors(const RunResult& run, const Totals& totals) {
    const auto share = [](Picoseconds part, Picoseconds whole) {
        return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
    };
    // The two errors are independent, so their logarithms add in squares.
    const auto factor = [&range = run.chip.range](double assumed_share) {
        return std::exp(
            std::hypot(std::log(range.validated_factor), assumed_share * std::log(range.assumed_factor)));
    };
    const InferenceEvent& inference = run.timeline.inference;
    const Latencies latencies = latencies_of(inference);
    const double on_device = share(totals.on_default_shave_costs + totals.on_custom_formulas +
                                       totals.on_assumed_densities + totals.on_strided_runs,
                                   latencies.device);
    // The wait behind other requests is their time on the device.
    const double device_part = 1 - share(host_overhead(inference), latencies.end_to_end);
    const double on_host = share(host_time(inference, "converting"), latencies.end_to_end);
    return {.device = factor(on_device), .end_to_end = factor(on_device * device_part + on_host)};
}

}  // namespace vpu
