#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>

#include "models/isa/kernel_attributes.h"
#include "models/shave_kernels/registry.h"
#include "models/support/error.h"

namespace vpu::kernels {
namespace {

/// Replaces each x by exp(x - max), and gives the sum.
double exponentiate(Values row) {
    const double largest = std::ranges::max(row);
    double sum = 0;
    for (double& value : row) {
        value = std::exp(value - largest);
        sum += value;
    }
    return sum;
}

void softmax_row(Values row) {
    const double factor = 1 / exponentiate(row);
    for (double& value : row) value *= factor;
}

/// The DPU then divides by the sum.
void exponential_row(Values row) { exponentiate(row); }

void log_softmax_row(Values row) {
    const double largest = std::ranges::max(row);
    double sum = 0;
    for (const double value : row) sum += std::exp(value - largest);
    const double logarithm = std::log(sum);
    for (double& value : row) value = value - largest - logarithm;
}

void write_rows(Call& call, Array array, int axis, std::int64_t padding, void (*change)(Values)) {
    if (padding < 0 || padding >= array.shape[axis])
        refuse("{} of a row's {} elements are padding", padding, array.shape[axis]);
    std::atomic<bool> is_coarse = false;
    transform_groups(array, 1U << axis, call.pool, [&](Values row) {
        const Values scores = row.first(row.size() - padding);
        if (!(std::abs(std::ranges::max(scores)) < 1024)) is_coarse = true;
        change(scores);
        if (std::isnan(scores[0])) is_coarse = true;
        std::ranges::fill(row.last(padding), 0);
    });
    call.counts.coarse_softmax = is_coarse;
    call.write(array);
}

/// The attributes merge the axes of a dynamic tensor's bounds, which do not show its real sizes.
int unmerged_axis(const Shape& merged, int merged_axis, const Shape& bounds) {
    const auto inside = [](const Shape& shape, int axis) {
        return std::accumulate(shape.begin(), shape.begin() + axis, 1.0, std::multiplies());
    };
    for (int axis = 0; axis < max_axes; ++axis) {
        if (bounds[axis] == merged[merged_axis] && inside(bounds, axis) == inside(merged, merged_axis))
            return axis;
    }
    refuse("its axis is none of its dynamic tensor's");
}

template <void (*change)(Values)>
void along_merged_axis(Call& call) {
    const auto attributes = call.attributes<SoftmaxAttributes>();
    if (attributes.rank > max_axes || attributes.axis < 0 || attributes.axis >= attributes.rank)
        refuse("axis {} is outside a tensor of rank {}", attributes.axis, attributes.rank);
    Array array = call.input().load();
    array.shape = scalar_shape;
    double elements = 1;
    for (int axis = 0; axis < attributes.rank; ++axis) {
        array.shape[axis] = std::max(attributes.axes[axis].input_size, 0);
        elements *= static_cast<double>(array.shape[axis]);
    }
    if (call.input().is_dynamic()) {
        const int axis = unmerged_axis(array.shape, attributes.axis, call.input().bounds());
        array.shape = call.input().shape();
        if (attributes.padding != 0 && array.shape[axis] != call.input().bounds()[axis])
            refuse("padding along a dynamic axis is not modelled");
        return write_rows(call, std::move(array), axis, attributes.padding, change);
    }
    if (elements != static_cast<double>(array.values.size()))
        refuse("its attributes describe {} elements and its input has {}", elements, array.values.size());
    write_rows(call, std::move(array), attributes.axis, attributes.padding, change);
}

}  // namespace

Family softmax() {
    static constexpr auto all = std::to_array<Kernel>({
        {"exp_stabilized", along_merged_axis<exponential_row>},
        {"log_softmax", along_merged_axis<log_softmax_row>},
        {"softmax", along_merged_axis<softmax_row>},
        {"softmax_convert_fp32", along_merged_axis<softmax_row>},
    });
    return all;
}

}  // namespace vpu::kernels
