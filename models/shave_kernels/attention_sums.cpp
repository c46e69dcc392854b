#include "models/shave_kernels/attention_sums.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/shave_kernels/vector_rows.h"
#include "models/support/error.h"
#include "models/values/float16.h"

namespace vpu::kernels {
namespace {

/// The start of the row of `array` that serves a query. With `row`, that row of the query's head.
const double* row_serving(const Array& array, const Shape& queries, Index query,
                          std::optional<Whole> row = {}) {
    for (int axis = 1; axis < max_axes; ++axis) query[axis] = query[axis] * array.shape[axis] / queries[axis];
    query[1] = row.value_or(query[1]);
    return &array.values[array.position(query)];
}

Shape with_row_length(Shape shape, std::int64_t length) {
    shape[0] = length;
    return shape;
}

void require_fitting(const Attention& attention, const AttentionSums& sums) {
    const Shape& queries = attention.queries.shape;
    const auto has_each_key = [&](const Array& array) { return array.shape[0] >= attention.key_count; };
    if (attention.key_count < 1 || attention.keys.shape[1] < attention.key_count ||
        attention.keys.shape[0] != queries[0] || !has_each_key(attention.values) ||
        !std::ranges::all_of(attention.addends, has_each_key))
        refuse("its {} keys do not fit its queries, values and masks", attention.key_count);
    if (sums.weighted.shape != with_row_length(queries, attention.values.shape[1]) ||
        sums.peaks.shape != with_row_length(queries, 1) || sums.totals.shape != sums.peaks.shape)
        refuse("its running sums do not fit its queries and values");
}

/// The keys from `first` that a query sees, as its scores for them.
std::vector<double> scores_of(const Attention& attention, const Index& query, std::int64_t first,
                              std::int64_t end) {
    const Shape& shape = attention.queries.shape;
    const double* asking = row_serving(attention.queries, shape, query);
    const double* key = row_serving(attention.keys, shape, query, 0) + first * shape[0];
    std::vector<double> scores(end - first);
    for (double& score : scores) {
        score = attention.scale * std::transform_reduce(asking, asking + shape[0], key, 0.0);
        key += shape[0];
    }
    for (const Array& addend : attention.addends) {
        std::transform(scores.begin(), scores.end(), row_serving(addend, shape, query) + first,
                       scores.begin(), std::plus());
    }
    return scores;
}

/// A peak is kept in fp16 from one block of keys to the next. Rounding it up keeps the weights at most 1.
double storable_peak(double score) {
    const double finite = std::clamp<double>(score, -max_f16, max_f16 / 2);
    return std::max<double>(score, from_f16(to_f16(static_cast<float>(finite + std::abs(finite) / 2048))));
}

}  // namespace

AttentionSums AttentionSums::start(const Attention& attention, const std::optional<Array>& sinks) {
    const Shape& queries = attention.queries.shape;
    const Shape one_each = with_row_length(queries, 1);
    const auto peak = [&](const Index& query) {
        return sinks ? *row_serving(*sinks, queries, query) : -HUGE_VAL;
    };
    return {Array(with_row_length(queries, attention.values.shape[1])), generate(one_each, peak),
            generate(one_each, [&](const Index&) { return sinks ? 1.0 : 0.0; })};
}

void AttentionSums::add(const Attention& attention, ThreadPool& pool) {
    require_fitting(attention, *this);
    const Shape& queries = attention.queries.shape;
    const std::int64_t width = weighted.shape[0];
    pool.for_each(peaks.values.size(), [&](std::size_t place, int /*thread*/) {
        const auto row = static_cast<std::int64_t>(place);
        const Index query{0, row % queries[1], row / queries[1] % queries[2], row / queries[1] / queries[2]};
        std::int64_t end = attention.key_count;
        if (attention.first_query_key) end = std::min(end, *attention.first_query_key + query[1] + 1);
        const std::int64_t first = std::max<std::int64_t>(end - attention.window, 0);
        if (first >= end) return;

        std::vector<double> weights = scores_of(attention, query, first, end);
        const double peak = std::max(peaks.values[row], storable_peak(largest_of(weights)));
        const double fading = std::exp(std::exchange(peaks.values[row], peak) - peak);
        totals.values[row] = totals.values[row] * fading + exponentiate(weights, peak);
        const double* values = row_serving(attention.values, queries, query, 0) + first;
        for (double& sum : Values(weighted.values).subspan(row * width, width)) {
            sum = std::transform_reduce(weights.begin(), weights.end(), values, sum * fading);
            values += attention.values.shape[0];
        }
    });
}

void AttentionSums::divide() {
    for (std::size_t i = 0; i < weighted.values.size(); ++i)
        weighted.values[i] /= totals.values[i / weighted.shape[0]];
}

bool AttentionSums::is_coarse() const {
    return std::ranges::any_of(peaks.values, is_coarse_score) ||
           std::ranges::any_of(weighted.values, is_coarse_score);
}

}  // namespace vpu::kernels
