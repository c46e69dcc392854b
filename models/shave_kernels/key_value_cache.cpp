#include "models/shave_kernels/attention_sums.h"

#include <algorithm>
#include <cmath>

#include "models/support/error.h"

namespace vpu::kernels {
namespace {

std::int64_t tokens_kept(std::int64_t seen, std::int64_t capacity, std::int64_t window) {
    if (seen <= capacity) return seen;
    if (window < 1 || window > capacity) refuse("{} tokens do not fit a cache of {}", seen, capacity);
    return window + (seen - capacity - 1) % (capacity - window + 1);
}

}  // namespace

KeyValueCache append_to_cache(const Array& cache, const Array& fresh, const std::optional<Array>& scales,
                              std::int64_t past, std::int64_t window) {
    const std::int64_t before = tokens_kept(past, cache.shape[1], window);
    const std::int64_t after = tokens_kept(past + fresh.shape[1], cache.shape[1], window);
    Shape shape = cache.shape;
    shape[1] = before + fresh.shape[1];
    const Array steps = scales ? broadcast(*scales, shape) : Array(scalar_shape);

    Array joined = generate(shape, [&](Index index) {
        if (index[1] < before) return cache.at(index);
        const double step = scales ? steps.at(index) : 1;
        index[1] -= before;
        return scales ? std::clamp(std::nearbyint(fresh.at(index) / step), -128.0, 127.0) : fresh.at(index);
    });
    Array stored = generate(cache.shape, [&](Index index) {
        if (index[1] >= after) return window > 0 ? 0 : cache.at(index);
        index[1] += shape[1] - after;
        return joined.at(index);
    });
    if (scales) std::ranges::transform(joined.values, steps.values, joined.values.begin(), std::multiplies());
    return {std::move(stored), std::move(joined)};
}

}  // namespace vpu::kernels
