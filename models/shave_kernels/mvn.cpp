#include <cmath>
#include <numeric>

#include "models/shave_kernels/attributes.h"
#include "models/shave_kernels/registry.h"
#include "models/support/error.h"

namespace vpu::kernels {
namespace {

/// Subtracts the mean, and gives the variance.
double centre(Values group) {
    const auto count = static_cast<double>(group.size());
    const double mean = std::accumulate(group.begin(), group.end(), 0.0) / count;
    double squares = 0;
    for (double& value : group) {
        value -= mean;
        squares += value * value;
    }
    return squares / count;
}

void divide_all(Values group, double divisor) {
    const double factor = 1 / divisor;
    for (double& value : group) value *= factor;
}

AxisSet mvn1_axes(const TensorView& tensor, bool across_channels) {
    if (tensor.rank() != 4) refuse("tensors of rank {} are not modelled", tensor.rank());
    AxisSet axes = 0;
    for (int axis = across_channels ? 1 : 2; axis < 4; ++axis) axes |= 1U << tensor.logical_axis(axis);
    return axes;
}

void run_mvn1(Call& call) {
    const auto attributes = call.attributes<Mvn1Attributes>();
    Array array = call.input().load();
    transform_groups(array, mvn1_axes(call.input(), attributes.across_channels != 0), call.pool,
                     [&](Values group) {
                         const double variance = centre(group);
                         if (attributes.normalise_variance != 0)
                             divide_all(group, std::sqrt(variance + attributes.epsilon));
                     });
    call.write(array);
}

}  // namespace

Family mvn() {
    static constexpr auto all = std::to_array<Kernel>({
        {"mvn1", run_mvn1},
        {"mvn1_p00", run_mvn1},
    });
    return all;
}

}  // namespace vpu::kernels
