#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/isa/kernel_attributes.h"
#include "models/shave_kernels/arithmetic.h"
#include "models/shave_kernels/registry.h"
#include "models/support/error.h"

namespace vpu::kernels {
namespace {

void run_rms_norm(Call& call) {
    const double epsilon = call.attributes<OneReal>().value;
    Array array = call.input().load();
    transform_groups(array, 1U, call.pool, [&](Values row) {
        const double factor = 1 / std::sqrt(sum_of_squares(row) / static_cast<double>(row.size()) + epsilon);
        for (double& value : row) value *= factor;
    });
    const Array gains = broadcast(call.inputs[1].load(), array.shape);
    std::ranges::transform(array.values, gains.values, array.values.begin(), std::multiplies());
    call.write(array);
}

void run_normalize_l2(Call& call) {
    const auto attributes = call.attributes<NormalizeL2Attributes>();
    const double epsilon = attributes.epsilon;
    AxisSet axes = 0;
    for (const std::int64_t axis : attributes.axes)
        axes |= 1U << call.input().logical_axis(axis < 0 ? axis + call.input().rank() : axis);
    Array array = call.input().load();
    transform_groups(array, axes, call.pool, [&](Values group) {
        const double squares = sum_of_squares(group);
        const double norm =
            std::sqrt(attributes.epsilon_is_floor != 0 ? std::max(squares, epsilon) : squares + epsilon);
        for (double& value : group) value /= norm;
    });
    call.write(array);
}

void run_lrn(Call& call) {
    const auto attributes = call.attributes<LrnAttributes>();
    if (attributes.size < 1 || attributes.size > 255 || attributes.size % 2 == 0)
        refuse("a window of {} is not modelled", attributes.size);
    Array array = call.input().load();
    Array means = array;
    for (double& value : means.values) value *= value;
    for (const std::int64_t axis : attributes.axes) {
        transform_groups(means, 1U << call.input().axis(axis), call.pool, [&](Values line) {
            const std::vector<double> before(line.begin(), line.end());
            for (std::int64_t i = 0; i < std::ssize(line); ++i) {
                const auto first = before.begin() + std::max<std::int64_t>(i - attributes.size / 2, 0);
                const auto last = before.begin() + std::min(i + attributes.size / 2 + 1, std::ssize(line));
                line[i] = std::accumulate(first, last, 0.0) / static_cast<double>(attributes.size);
            }
        });
    }
    for (std::size_t i = 0; i < array.values.size(); ++i)
        array.values[i] /= std::pow(attributes.bias + attributes.alpha * means.values[i], attributes.beta);
    call.write(array);
}

}  // namespace

const Family families::normalise{
    {"lrn", run_lrn},
    {"normalize_l2", run_normalize_l2},
    {"normalize_l2_innermost", run_normalize_l2},
    {"rms_norm", run_rms_norm, 2},
    {"rms_norm_p00", run_rms_norm, 2},
};

}  // namespace vpu::kernels
