#include <algorithm>
#include <cmath>

#include "models/isa/kernel_attributes.h"
#include "models/shave_kernels/arithmetic.h"
#include "models/shave_kernels/registry.h"
#include "models/support/error.h"

namespace vpu::kernels {
namespace {

/// Subtracts the mean, and gives the variance.
double centre(Values group) {
    const auto count = static_cast<double>(group.size());
    const double mean = total(group) / count;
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
    const AxisSet axes = mvn1_axes(call.input(), attributes.across_channels != 0);
    call.transform_groups(call.input().shape(), axes, [&](Values group) {
        const double variance = centre(group);
        if (attributes.normalise_variance != 0) divide_all(group, std::sqrt(variance + attributes.epsilon));
    });
}

void run_mvn6(Call& call) {
    const auto attributes = call.attributes<Mvn6Attributes>();
    Array array = call.input().load();
    transform_groups(array, call.input().axes(attributes.axes), call.pool, [&](Values group) {
        const double variance = centre(group);
        if (attributes.normalise_variance == 0) return;
        divide_all(group, attributes.epsilon_outside_root != 0 ? std::sqrt(variance) + attributes.epsilon
                                                               : std::sqrt(variance + attributes.epsilon));
    });
    std::size_t next = 1;
    for (const std::int64_t part : {Mvn6Attributes::has_scale, Mvn6Attributes::has_bias}) {
        if ((attributes.tensors & part) == 0) continue;
        if (next == call.inputs.size()) refuse("its scale or bias is missing");
        const Array other = broadcast(call.inputs[next++].load(), array.shape);
        for (std::size_t i = 0; i < array.values.size(); ++i)
            array.values[i] = part == Mvn6Attributes::has_scale ? array.values[i] * other.values[i]
                                                                : array.values[i] + other.values[i];
    }
    call.write(array);
}

// A tensor too large for CMX takes three steps. The tensors between them have the axes C, W, H, N in memory.
// Along W, a sum alternates with a sum of squares, or a mean with the reciprocal of a deviation.

Index statistic_of(const TensorView& tensor, const Index& index, bool across_channels) {
    return {across_channels ? 0 : index[tensor.logical_axis(1)], 0, 0, index[tensor.logical_axis(0)]};
}

void run_mvn1_sum(Call& call) {
    const auto attributes = call.attributes<Mvn1SumAttributes>();
    const bool across = attributes.across_channels != 0;
    const Array array = call.input().load();
    const AxisSet axes = mvn1_axes(call.input(), across);
    const Array sums = reduce_groups(array, axes, total);
    const Array squares = reduce_groups(array, axes, sum_of_squares);
    Array result(call.output().shape());
    for (Index index{};;) {
        Index place = statistic_of(call.input(), index, across);
        result.at(place) = sums.at(index);
        place[1] = 1;
        if (attributes.normalise_variance != 0) result.at(place) = squares.at(index);
        if (!advance(index, sums.shape)) break;
    }
    call.write(result);
}

void run_mvn1_mean_var(Call& call) {
    const auto attributes = call.attributes<Mvn1MeanVarAttributes>();
    const Array sums = call.input().load();
    const std::int64_t group = attributes.channels_per_group;
    if (group < 1 || group > sums.shape[0]) refuse("a group has {} of {} channels", group, sums.shape[0]);
    const Integers& whole = attributes.whole_shape;
    const double count = static_cast<double>(whole[2] * whole[3]) *
                         static_cast<double>(attributes.across_channels != 0 ? whole[1] : group);
    const std::int64_t terms = attributes.normalise_variance != 0 ? 2 : 1;

    Array moments({sums.shape[0] / group, terms, 1, sums.shape[3], 1, 1, 1, 1});
    Index index{};
    for (const double sum : sums.values) {
        moments.at({index[0] / group, index[1] % terms, 0, index[3]}) += sum / count;
        advance(index, sums.shape);
    }
    call.write(generate(call.output().shape(), [&](const Index& place) {
        const double mean = moments.at({place[0] / group, 0, 0, place[3]});
        if (place[1] == 0) return mean;
        const double variance = moments.at({place[0] / group, 1, 0, place[3]}) - mean * mean;
        return 1 / std::sqrt(std::max(variance, 0.0) + attributes.epsilon);
    }));
}

void run_mvn1_norm(Call& call) {
    const auto attributes = call.attributes<Mvn1NormAttributes>();
    const Array array = call.input().load();
    const Array statistics = call.inputs[1].load();
    call.write(generate(array.shape, [&](const Index& index) {
        Index place = statistic_of(call.input(), index, attributes.across_channels != 0);
        const double centred = array.at(index) - statistics.at(place);
        place[1] = 1;
        return attributes.normalise_variance != 0 ? centred * statistics.at(place) : centred;
    }));
}

}  // namespace

const Family families::mvn{
    {"mvn1", run_mvn1},     {"mvn1_mean_var", run_mvn1_mean_var}, {"mvn1_norm", run_mvn1_norm, 2},
    {"mvn1_p00", run_mvn1}, {"mvn1_sum", run_mvn1_sum},           {"mvn6", run_mvn6, 1, 2},
};

}  // namespace vpu::kernels
