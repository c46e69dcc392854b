#include "models/dpu_values/vector_kernels.h"

#include <array>
#include <cstring>
#include <limits>

#include "models/values/vector_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/dpu_values/vector_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_NEON
HWY_BEFORE_NAMESPACE();
namespace vpu::HWY_NAMESPACE {

#include "models/values/vector_floats.inc"
// The order matters.
#include "models/dpu_values/vector_macs.inc"
#include "models/dpu_values/vector_ppe.inc"

std::size_t widen_bytes(const std::uint8_t* from, std::size_t count, ByteCoding coding, std::int16_t* to) {
    const hn::ScalableTag<std::int16_t> d;
    std::size_t i = 0;
    for (; i + Lanes(d) <= count; i += Lanes(d)) StoreU(load_codes(from + i, coding), d, to + i);
    return i;
}

bool all_finite(const float* values, std::size_t count) {
    const hn::ScalableTag<float> d;
    for (std::size_t i = 0; i < count; i += Lanes(d))
        if (!AllFalse(d, AndNot(IsFinite(LoadU(d, values + i)), FirstN(d, std::min(count - i, Lanes(d))))))
            return false;
    return true;
}

/// For each pattern of as many bits as 16 bytes hold operands: the byte shuffle that spreads them.
template <typename Operand>
constexpr auto spreads = [] {
    constexpr unsigned size = sizeof(Operand);
    std::array<std::array<std::uint8_t, 16>, 1U << 16 / size> table{};
    for (unsigned pattern = 0; pattern < table.size(); ++pattern) {
        for (unsigned byte = 0, next = 0; byte < 16; ++byte)
            table[pattern][byte] = (pattern >> byte / size & 1) != 0 ? next++ : 0x80;
    }
    return table;
}();

template <typename Operand>
void expand(const Operand* packed, std::span<const std::uint8_t> map, Operand* to) {
    const hn::Full128<Operand> d;
    const hn::Full128<std::uint8_t> bytes;
    constexpr unsigned lanes = 16 / sizeof(Operand);
    for (const unsigned byte : map) {
        for (unsigned bit = 0; bit < 8; bit += lanes, to += lanes) {
            const unsigned pattern = byte >> bit & ((1U << lanes) - 1);
            const auto spread = LoadU(bytes, spreads<Operand>[pattern].data());
            StoreU(BitCast(d, TableLookupBytesOr0(BitCast(bytes, LoadU(d, packed)), spread)), d, to);
            packed += __builtin_popcount(pattern);
        }
    }
}

template <typename Operand>
constexpr OperandKernels<Operand> operand_kernels{
    expand<Operand>,   transpose<Operand>,   transpose_stored<Operand>,
    convolve<Operand>, channelwise<Operand>, vector_ppe<float, SumOf<Operand>>};

constexpr VectorKernels kernels{widen_bytes, all_finite, vector_ppe<double, std::int32_t>,
                                operand_kernels<std::int16_t>, operand_kernels<float>};

}  // namespace vpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#if HWY_ONCE
namespace vpu {

std::vector<const VectorKernels*> host_vector_kernels() {
    std::vector<const VectorKernels*> sets;
#if HWY_TARGETS & HWY_AVX3
    if (host_has_avx512()) sets.push_back(&N_AVX3::kernels);
#endif
#if HWY_TARGETS & HWY_AVX2
    if (host_has_avx2()) sets.push_back(&N_AVX2::kernels);
#endif
#if HWY_TARGETS & HWY_NEON
    sets.push_back(&N_NEON::kernels);
#endif
    return sets;
}

}  // namespace vpu
#endif
