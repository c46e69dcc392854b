#include <algorithm>

#include "models/shave_kernels/registry.h"
#include "models/values/float16_runs.h"

namespace vpu::kernels {
namespace {

/// Whether a part of the output can be written before the rest of the input is read.
bool can_stream(Bytes from, Bytes to) {
    return !from.empty() && from.size() == to.size() && (from.data() == to.data() || are_apart(from, to));
}

}  // namespace

void Call::transform_rows(std::size_t length, Callback<void(Values)> change) {
    constexpr std::size_t passes = 3;  // over each value, at the least
    const std::int64_t elements = element_count(input().shape());
    if (!can_stream(input().packed_f16(), output().packed_f16())) {
        Array array = input().load();
        pool.for_ranges(elements / length, passes * length,
                        [&](std::size_t first, std::size_t end, int /*thread*/) {
                            change(Values(array.values).subspan(first * length, (end - first) * length));
                        });
        return write(array);
    }

    // Without a working copy of the whole, a part stays in its thread's cache.
    const std::uint8_t* from = input().packed_f16().data();
    std::uint8_t* to = output().writable_bytes().data();
    std::vector<std::vector<double>> parts(pool.threads());
    std::vector<ValueCounts> ranges(pool.threads());
    pool.for_ranges(elements / length, passes * length, [&](std::size_t first, std::size_t end, int thread) {
        parts[thread].resize((end - first) * length);
        widen_f16(from + 2 * first * length, Values(parts[thread]));
        change(parts[thread]);
        ranges[thread] += store_f16(parts[thread], to + 2 * first * length);
    });
    counts.written += elements;
    for (const ValueCounts& range : ranges) counts += range;
}

void Call::transform_groups(const Shape& shape, AxisSet axes, Callback<void(Values)> change) {
    std::size_t length = 1, passed = 1;
    for (int axis = 0; axis < max_axes; passed *= shape[axis++]) {
        if ((axes >> axis & 1) == 0 || shape[axis] == 1) continue;
        if (passed != length) {
            Array array = input().load();
            array.shape = shape;
            kernels::transform_groups(array, axes, pool, change);
            return write(array);
        }
        length *= shape[axis];
    }
    transform_rows(length, [&](Values rows) {
        for (; !rows.empty(); rows = rows.subspan(length)) change(rows.first(length));
    });
}

}  // namespace vpu::kernels
