#include "models/values/float16_runs.h"

#include <cstring>
#include <limits>

#include "models/values/float16.h"
#include "models/values/vector_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/values/float16_runs.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_NEON
HWY_BEFORE_NAMESPACE();
namespace vpu::HWY_NAMESPACE {

#include "models/values/vector_floats.inc"

// Both convert whole vectors only, and return how many values that was.

template <typename Real>
std::size_t widen_vectors(const std::uint8_t* from, std::span<Real> to) {
    const hn::ScalableTag<Real> d;
    const hn::Rebind<float, decltype(d)> floats;
    std::size_t i = 0;
    for (; i + Lanes(d) <= to.size(); i += Lanes(d)) {
        if constexpr (std::is_same_v<Real, float>) {
            StoreU(load_f16(d, from + 2 * i), d, &to[i]);
        } else {
            StoreU(PromoteTo(d, load_f16(floats, from + 2 * i)), d, &to[i]);
        }
    }
    return i;
}

template <typename Real>
std::size_t narrow_vectors(const std::uint8_t* from, std::size_t count, std::uint8_t* to,
                           ValueCounts& counts) {
    const hn::ScalableTag<float> d;
    const hn::Half<decltype(d)> half;
    const hn::ScalableTag<Real> reals;
    const hn::ScalableTag<std::uint8_t> bytes;
    const auto nan = Set(d, std::numeric_limits<float>::quiet_NaN());
    auto lowest = Zero(d), highest = Zero(d);
    std::size_t i = 0;
    for (; i + Lanes(d) <= count; i += Lanes(d)) {
        const auto first = BitCast(reals, LoadU(bytes, from + i * sizeof(Real)));
        auto value = Zero(d);
        if constexpr (std::is_same_v<Real, float>) {
            value = first;
        } else {
            const auto second = BitCast(reals, LoadU(bytes, from + i * sizeof(Real) + Lanes(bytes)));
            value = Combine(d, DemoteTo(half, second), DemoteTo(half, first));
        }
        lowest = smaller(value, lowest);
        highest = larger(value, highest);
        store_f16(d, IfThenElse(IsNaN(value), CopySignToAbs(nan, value), value), to + 2 * i);
    }
    counts.note_f16(GetLane(MinOfLanes(d, lowest)));
    counts.note_f16(GetLane(MaxOfLanes(d, highest)));
    return i;
}

}  // namespace vpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#if HWY_ONCE
namespace vpu {

template <typename Real>
void widen_f16(const std::uint8_t* from, std::span<Real> to) {
    for (std::size_t i = VPU_IN_VECTORS(widen_vectors(from, to)); i < to.size(); ++i)
        to[i] = from_f16(from[2 * i] | from[2 * i + 1] << 8);
}

template <typename Real>
ValueCounts narrow_to_f16(const void* from, std::size_t count, std::uint8_t* to) {
    const auto* bytes = static_cast<const std::uint8_t*>(from);
    ValueCounts counts;
    for (std::size_t i = VPU_IN_VECTORS(narrow_vectors<Real>(bytes, count, to, counts)); i < count; ++i) {
        Real value = 0;
        std::memcpy(&value, bytes + i * sizeof value, sizeof value);
        counts.note_f16(static_cast<float>(value));
        const std::uint16_t half = to_f16(static_cast<float>(value));
        std::memcpy(to + 2 * i, &half, sizeof half);
    }
    return counts;
}

template void widen_f16(const std::uint8_t*, std::span<float>);
template void widen_f16(const std::uint8_t*, std::span<double>);
template ValueCounts narrow_to_f16<float>(const void*, std::size_t, std::uint8_t*);
template ValueCounts narrow_to_f16<double>(const void*, std::size_t, std::uint8_t*);

}  // namespace vpu
#endif
