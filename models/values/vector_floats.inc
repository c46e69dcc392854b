// What the vector loops share. A file includes this once for each instruction set.

namespace hn = hwy::HWY_NAMESPACE;

/// These two give `b` unless `a` compares as better, so a NaN in `a` is passed over and one in `b` stays.
template <typename V>
HWY_INLINE V larger(V a, V b) {
    return HWY_ARCH_X86 ? Max(a, b) : IfThenElse(a > b, a, b);
}

template <typename V>
HWY_INLINE V smaller(V a, V b) {
    return HWY_ARCH_X86 ? Min(a, b) : IfThenElse(a < b, a, b);
}

template <typename D>
HWY_INLINE hn::Vec<D> load_f16(D d, const std::uint8_t* from) {
    const hn::Rebind<hwy::float16_t, D> halves;
    return PromoteTo(d, BitCast(halves, LoadU(hn::Repartition<std::uint8_t, decltype(halves)>(), from)));
}

template <typename D>
HWY_INLINE void store_f16(D /*d*/, hn::Vec<D> value, std::uint8_t* to) {
    const hn::Rebind<hwy::float16_t, D> halves;
    const hn::Repartition<std::uint8_t, decltype(halves)> bytes;
    StoreU(BitCast(bytes, DemoteTo(halves, value)), bytes, to);
}
