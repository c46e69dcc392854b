#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>

#include "models/isa/fused_attributes.h"
#include "models/shave_kernels/attention_sums.h"
#include "models/shave_kernels/registry.h"
#include "models/shave_kernels/vector_rows.h"
#include "models/support/error.h"

namespace vpu::kernels {
namespace {

void softmax_row(Values row, double largest) { scale_by(row, 1 / exponentiate(row, largest)); }

/// The DPU then divides by the sum.
void exponential_row(Values row, double largest) { exponentiate(row, largest); }

void log_softmax_row(Values row, double largest) {
    double sum = 0;
    for (const double value : row) sum += std::exp(value - largest);
    const double logarithm = std::log(sum);
    for (double& value : row) value = value - largest - logarithm;
}

using RowChange = void (*)(Values row, double largest);

/// Scores, of which the last along the axis may be padding.
struct ScoreRows {
    ScoreRows(const Shape& sizes, int along, std::int64_t padded)
        : shape(sizes), axis(along), padding(padded) {
        if (padding < 0 || padding >= shape[axis])
            refuse("{} of a row's {} elements are padding", padding, shape[axis]);
    }

    /// Sets `is_coarse` if the row is.
    void apply(RowChange change, Values row, std::atomic<bool>& is_coarse) const {
        const Values scores = row.first(row.size() - padding);
        const double largest = largest_of(scores);
        change(scores, largest);
        if (is_coarse_score(largest) || std::isnan(scores[0])) is_coarse = true;
        std::ranges::fill(row.last(padding), 0);
    }

    Shape shape;
    int axis;
    std::int64_t padding;
};

void write_rows(Call& call, const ScoreRows& rows, RowChange change) {
    std::atomic<bool> is_coarse = false;
    call.transform_groups(rows.shape, 1U << rows.axis,
                          [&](Values row) { rows.apply(change, row, is_coarse); });
    call.counts.coarse_softmax = is_coarse;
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

ScoreRows merged_rows(const Call& call, const SoftmaxAttributes& attributes) {
    if (attributes.rank > max_axes || attributes.axis < 0 || attributes.axis >= attributes.rank)
        refuse("axis {} is outside a tensor of rank {}", attributes.axis, attributes.rank);
    Shape shape = scalar_shape;
    double elements = 1;
    for (int axis = 0; axis < attributes.rank; ++axis) {
        shape[axis] = std::max(attributes.axes[axis].input_size, 0);
        elements *= static_cast<double>(shape[axis]);
    }
    if (call.input().is_dynamic()) {
        const int axis = unmerged_axis(shape, attributes.axis, call.input().bounds());
        shape = call.input().shape();
        if (attributes.padding != 0 && shape[axis] != call.input().bounds()[axis])
            refuse("padding along a dynamic axis is not modelled");
        return {shape, axis, attributes.padding};
    }
    const std::int64_t given = element_count(call.input().shape());
    if (elements != static_cast<double>(given))
        refuse("its attributes describe {} elements and its input has {}", elements, given);
    return {shape, attributes.axis, attributes.padding};
}

template <RowChange change>
void along_merged_axis(Call& call) {
    write_rows(call, merged_rows(call, call.attributes<SoftmaxAttributes>()), change);
}

/// It keeps its padding in one byte, beside the level below which it skips a score.
void run_mask_aware_softmax(Call& call) {
    auto attributes = call.attributes<SoftmaxAttributes>();
    attributes.padding = attributes.padding >> 16 & 0xFF;
    write_rows(call, merged_rows(call, attributes), softmax_row);
}

void run_plain_softmax(Call& call) {
    const auto attributes = call.attributes<PlainSoftmaxAttributes>();
    write_rows(call, {call.input().shape(), call.input().axis(attributes.axis), attributes.padding},
               softmax_row);
}

/// The second output is the place of each row's best score. The first is the whole row, or its best.
template <bool keeps_rows>
void run_log_softmax_and_best(Call& call) {
    const ScoreRows rows = merged_rows(call, call.attributes<SoftmaxAttributes>());
    Array scores = call.input().load();
    scores.shape = rows.shape;
    Array logarithms = scores;
    const AxisSet axis = 1U << rows.axis;
    std::atomic<bool> is_coarse = false;
    transform_groups(logarithms, axis, call.pool,
                     [&](Values row) { rows.apply(log_softmax_row, row, is_coarse); });
    call.counts.coarse_softmax = is_coarse;
    const auto best = [&](Values row) { return std::max_element(row.begin(), row.end() - rows.padding); };
    call.write(keeps_rows ? logarithms
                          : reduce_groups(logarithms, axis, [&](Values row) { return *best(row); }));
    call.write(
        reduce_groups(scores, axis, [&](Values row) { return static_cast<double>(best(row) - row.begin()); }),
        1);
}

}  // namespace

const Family families::softmax{
    {"exp_stabilized", along_merged_axis<exponential_row>},
    {"log_softmax", along_merged_axis<log_softmax_row>},
    {"log_softmax_peak", run_log_softmax_and_best<false>},
    {"log_softmax_topk", run_log_softmax_and_best<true>},
    {"softmaxFp32", run_plain_softmax},
    {"softmax_inner_mask_aware", run_mask_aware_softmax},
    {"softmax", along_merged_axis<softmax_row>},
    {"softmax_convert_fp32", along_merged_axis<softmax_row>},
};

}  // namespace vpu::kernels
