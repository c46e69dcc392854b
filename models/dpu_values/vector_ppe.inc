// The PPE's loops of vector_kernels.cpp, which includes this once for each instruction set. ppe_values.cpp
// states the same arithmetic plainly.

using Floats = hn::Vec<hn::ScalableTag<float>>;
using Integers = hn::Vec<hn::ScalableTag<std::int32_t>>;

HWY_INLINE Floats from_f16_bits(Integers bits) {
    const hn::ScalableTag<float> d;
    return PromoteTo(d, BitCast(hn::Rebind<hwy::float16_t, decltype(d)>(),
                                DemoteTo(hn::Rebind<std::uint16_t, decltype(d)>(), bits)));
}

HWY_INLINE Floats look_up(const VectorTable& table, Floats x) {
    const hn::ScalableTag<float> d;
    const hn::ScalableTag<std::int32_t> di;
    const hn::Rebind<std::uint16_t, decltype(d)> words;
    const Floats sign = table.odd ? CopySignToAbs(Set(d, 1), x) : Set(d, 1);
    const auto rounded = DemoteTo(hn::Rebind<hwy::float16_t, decltype(d)>(), x * sign);
    const Integers half = PromoteTo(di, BitCast(words, rounded));

    const Integers segment = GatherIndex(di, table.segments.data(), hn::ShiftRight<10>(half));
    const Integers spare_bits = segment & Set(di, 0xF);
    const Integers line = hn::ShiftRight<4>(segment) + ((half & Set(di, 0x3FF)) >> spare_bits);
    const Floats run = PromoteTo(d, rounded) - from_f16_bits((half >> spare_bits) << spare_bits);
    Floats y = GatherIndex(d, table.slopes.data(), line) * run + GatherIndex(d, table.intercepts.data(), line);
    // The first range that holds a value decides.
    for (auto range = table.ranges.rbegin(); range != table.ranges.rend(); ++range) {
        const auto outside = Or(half < Set(di, range->low), half > Set(di, range->high));
        y = IfThenElse(RebindMask(d, outside), y, range->passes_through ? x * sign : Set(d, range->value));
    }
    return IfThenElse(IsNaN(x), x, sign * y);
}

/// Up to the clamp.
template <typename Real, typename Sum>
HWY_INLINE hn::Vec<hn::ScalableTag<Real>> scaled_sums(const VectorPpe<Real>& ppe, const Sum* sums, int channel) {
    const hn::ScalableTag<Real> d;
    const auto biased = load_as(d, sums) + LoadU(d, ppe.bias + channel);
    const auto scaled = biased * LoadU(d, ppe.scale + channel);
    if constexpr (std::is_same_v<Real, float>) {
        if (ppe.table != nullptr) return look_up(*ppe.table, scaled) * Set(d, ppe.slope);
        if (ppe.slope_replaces_scale) return IfThenElse(biased < Zero(d), biased * Set(d, ppe.slope), scaled);
    }
    return ppe.slope == 1 ? scaled : IfThenElse(scaled < Zero(d), scaled * Set(d, ppe.slope), scaled);
}

/// Marks an inexact result in the last bit, so that rounding it again, to fp16, is as good as rounding once.
template <typename Doubles>
HWY_INLINE auto to_floats_for_rounding(Doubles value) {
    const hn::DFromV<Doubles> d;
    const hn::RebindToUnsigned<decltype(d)> du;
    const auto excess = Set(du, (1U << 29) - 1);
    const auto bits = BitCast(du, value + Zero(d));  // an integer has no negative zero
    return DemoteTo(hn::Rebind<float, decltype(d)>(), BitCast(d, AndNot(excess, bits | ((bits & excess) + excess))));
}

/// The last stage for fp16, with what it has counted in each lane.
struct F16Lanes {
    Integers counted;
    Floats lowest, highest;

    template <typename Real, typename Sum>
    HWY_INLINE void write(const VectorPpe<Real>& ppe, const Sum* sums, int channel, std::uint8_t* to) {
        const hn::ScalableTag<float> d;
        const hn::ScalableTag<std::int32_t> di;
        Floats value;
        if constexpr (std::is_same_v<Real, float>) {
            value = scaled_sums(ppe, sums, channel);
        } else {
            const int half = Lanes(d) / 2;
            value = Combine(d, to_floats_for_rounding(scaled_sums(ppe, sums + half, channel + half)),
                            to_floats_for_rounding(scaled_sums(ppe, sums, channel)));
        }
        value = smaller(Set(d, ppe.high), larger(Set(d, ppe.low), value));
        counted = counted - BitCast(di, VecFromMask(d, Abs(value) >= Set(d, 65520)));
        lowest = smaller(value, lowest);
        highest = larger(value, highest);
        if (ppe.saturates_f16) value = smaller(Set(d, 65504), larger(Set(d, -65504), value));
        store_f16(d, IfThenElse(IsNaN(value), Set(d, std::numeric_limits<float>::quiet_NaN()), value), to);
    }
};

/// The last stage for 8-bit integers. Rounding keeps the order of values, so it may come before the clamp.
struct ByteLanes {
    Integers counted;
    Floats lowest, highest;

    template <typename Real, typename Sum>
    HWY_INLINE void write(const VectorPpe<Real>& ppe, const Sum* sums, int channel, std::uint8_t* to) {
        const hn::ScalableTag<std::int32_t> d;
        const hn::RebindToUnsigned<decltype(d)> du;
        const hn::Rebind<std::uint8_t, decltype(d)> bytes;
        Integers whole, is_nan = Zero(d);
        if constexpr (std::is_same_v<Real, float>) {
            const Floats value = scaled_sums(ppe, sums, channel);
            whole = NearestInt(value);
            is_nan = VecFromMask(d, RebindMask(d, IsNaN(value)));
        } else {
            const hn::Half<decltype(d)> half;
            const int lanes = Lanes(half);
            whole = Combine(d, DemoteTo(half, Round(scaled_sums(ppe, sums + lanes, channel + lanes))),
                            DemoteTo(half, Round(scaled_sums(ppe, sums, channel))));
        }
        const Integers high = Set(d, ppe.whole_high);
        const auto is_cut = Or(whole > high, whole < Set(d, ppe.counted_below));
        counted = counted - AndNot(is_nan, VecFromMask(d, is_cut));
        whole = AndNot(is_nan, Min(Max(whole, Set(d, ppe.whole_low)), high)) + Set(d, ppe.zero_point);
        StoreU(TruncateTo(bytes, BitCast(du, whole)), bytes, to);
    }
};

template <typename Stage, typename Real, typename Sum>
HWY_INLINE ValueCounts run_ppe(const VectorPpe<Real> ppe, const SumBlock<Sum> block) {
    const hn::ScalableTag<float> d;
    const hn::ScalableTag<std::int32_t> di;
    constexpr bool to_f16 = std::is_same_v<Stage, F16Lanes>;
    constexpr int cached_pixels = 8;  // their lines fit one set of the first-level cache
    Stage all{Zero(di), Zero(d), Zero(d)};
    for (int first = 0; first < block.pixels; first += cached_pixels) {
        const int end = std::min(first + cached_pixels, block.pixels);
        for (int channel = 0; channel < block.channels; channel += Lanes(d)) {
            Stage lanes{Zero(di), Zero(d), Zero(d)};
            for (int pixel = first; pixel < end; ++pixel)
                lanes.write(ppe, block.sums + pixel * block.pitch + channel, block.first_channel + channel,
                            block.output + pixel * block.output_pitch + (to_f16 ? 2 : 1) * channel);
            const auto used = FirstN(d, std::min<std::size_t>(block.channels - channel, Lanes(d)));
            all.counted = all.counted + IfThenElseZero(RebindMask(di, used), lanes.counted);
            all.lowest = smaller(IfThenElseZero(used, lanes.lowest), all.lowest);
            all.highest = larger(IfThenElseZero(used, lanes.highest), all.highest);
        }
    }
    ValueCounts counts{.written = std::int64_t{block.pixels} * block.channels};
    (to_f16 ? counts.overflowed : counts.saturated) = GetLane(SumOfLanes(di, all.counted));
    counts.note_f16(GetLane(MinOfLanes(d, all.lowest)));
    counts.note_f16(GetLane(MaxOfLanes(d, all.highest)));
    return counts;
}

template <typename Real, typename Sum>
ValueCounts vector_ppe(const VectorPpe<Real>& ppe, const SumBlock<Sum>& block) {
    return ppe.to_f16 ? run_ppe<F16Lanes>(ppe, block) : run_ppe<ByteLanes>(ppe, block);
}
