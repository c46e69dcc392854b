// The PPE's loops of vector_kernels.cpp, which includes this once for each instruction set. ppe_values.cpp
// states the same arithmetic plainly.

template <typename D, typename V>
HWY_INLINE void store_f16(D d, V value, bool saturates, std::uint8_t* to) {
    const hn::Rebind<hwy::float16_t, D> halves;
    const hn::Repartition<std::uint8_t, decltype(halves)> bytes;
    const V finite = saturates ? Min(Max(value, Set(d, -65504)), Set(d, 65504)) : value;
    const V canonical = IfThenElse(IsNaN(value), Set(d, std::numeric_limits<float>::quiet_NaN()), finite);
    StoreU(BitCast(bytes, DemoteTo(halves, canonical)), bytes, to);
}

template <typename D, typename V>
HWY_INLINE void store_low_bytes(D, V whole, int zero_point, std::uint8_t* to) {
    const hn::Rebind<std::int32_t, D> integers;
    const hn::Rebind<std::uint8_t, D> bytes;
    auto value = Set(integers, zero_point);
    if constexpr (std::is_same_v<hn::TFromD<D>, float>) {
        value = value + ConvertTo(integers, IfThenZeroElse(IsNaN(whole), whole));
    } else {
        value = value + DemoteTo(integers, whole);
    }
    StoreU(DemoteTo(bytes, value & Set(integers, 0xFF)), bytes, to);
}

template <typename Real, typename Sum>
HWY_INLINE ValueCounts vector_ppe(const VectorPpe<Real> ppe, const SumBlock<Sum> block) {
    const hn::ScalableTag<Real> d;
    const auto zero = Zero(d), slope = Set(d, ppe.slope), low = Set(d, ppe.low), high = Set(d, ppe.high);
    const auto uncounted_below = Set(d, ppe.low < 0 ? -std::numeric_limits<Real>::infinity() : ppe.low);
    ValueCounts counts{.written = std::int64_t{block.pixels} * block.channels};
    auto lowest = zero, highest = zero;

    for (int channel = 0; channel < block.channels; channel += Lanes(d)) {
        const auto used = FirstN(d, std::min<std::size_t>(block.channels - channel, Lanes(d)));
        const auto bias = LoadU(d, ppe.bias + block.first_channel + channel);
        const auto scale = LoadU(d, ppe.scale + block.first_channel + channel);
        for (int pixel = 0; pixel < block.pixels; ++pixel) {
            const auto biased = load_as(d, block.sums + pixel * block.pitch + channel) + bias;
            const auto scaled = biased * scale;
            const auto tested = ppe.slope_replaces_scale ? biased : scaled;
            const auto value = IfThenElse(tested < zero, tested * slope, scaled);
            const auto clamped = IfThenElse(value < low, low, IfThenElse(value > high, high, value));
            std::uint8_t* to = block.output + pixel * block.output_pitch;

            if constexpr (std::is_same_v<Real, float>) {
                if (ppe.to_f16) {
                    counts.overflowed += CountTrue(d, And(used, Abs(clamped) >= Set(d, 65520)));
                    lowest = IfThenElse(And(used, clamped < lowest), clamped, lowest);
                    highest = IfThenElse(And(used, clamped > highest), clamped, highest);
                    store_f16(d, clamped, ppe.saturates_f16, to + 2 * channel);
                    continue;
                }
            }
            const auto whole = Round(clamped);
            const auto cut = Or(Round(value) > whole, Round(value) < whole);
            counts.saturated += CountTrue(d, And(used, AndNot(value < uncounted_below, cut)));
            store_low_bytes(d, whole, ppe.zero_point, to + channel);
        }
    }
    counts.note_f16(static_cast<float>(GetLane(MinOfLanes(d, lowest))));
    counts.note_f16(static_cast<float>(GetLane(MaxOfLanes(d, highest))));
    return counts;
}

template <typename Sum>
ValueCounts float_ppe(const VectorPpe<float>& ppe, const SumBlock<Sum>& block) {
    return vector_ppe(ppe, block);
}

ValueCounts integer_ppe(const VectorPpe<double>& ppe, const SumBlock<std::int32_t>& block) {
    return vector_ppe(ppe, block);
}
