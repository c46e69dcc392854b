#include "models/dpu/weight_density.h"

#include <cstring>

#include "models/isa/swizzle.h"

namespace vpu {
namespace {

#ifdef __x86_64__
[[gnu::target("popcnt")]]
#endif
std::uint64_t
count_bits(Bytes bytes) {
    std::uint64_t count = 0;
    for (std::uint64_t word = 0; bytes.size() >= sizeof word; bytes = bytes.subspan(sizeof word)) {
        std::memcpy(&word, bytes.data(), sizeof word);
        count += __builtin_popcountll(word);
    }
    for (const std::uint8_t byte : bytes) count += __builtin_popcount(byte);
    return count;
}

}  // namespace

template <typename Visitor>
bool WeightDensity::read_through(std::uint32_t offset, std::uint32_t size, int swizzle_key,
                                 Visitor&& visit) const {
    bool known = true;
    Swizzle(fabric_.platform, swizzle_key)
        .for_each_piece(offset, size, [&](std::uint32_t at, std::uint32_t left) {
            while (known && left > 0) {
                const auto origin = fabric_.cmx->origins(tile_).find(at);
                known = origin.has_value();
                if (!origin) break;
                const auto piece = static_cast<std::uint32_t>(std::min<std::uint64_t>(left, origin->size));
                visit(fabric_.ddr->try_read(origin->address, piece));
                at += piece;
                left -= piece;
            }
        });
    return known;
}

std::optional<double> WeightDensity::of(const DpuInvariant& invariant, const DpuVariant& variant) {
    std::array<std::uint8_t, WeightRow::bytes> row{};
    auto* filled = row.data();
    const auto append = [&](Bytes piece) { filled = std::ranges::copy(piece, filled).out; };
    if (!read_through(variant.weight_offset, WeightRow::bytes, variant.weight_swizzle, append))
        return std::nullopt;

    // Each output channel's map is padded to 16 bytes with zeros, and the maps lie side by side.
    const int depth = invariant.operation == DpuOperation::depthwise ? 1 : invariant.input_size.z;
    const std::int64_t weights = std::int64_t{invariant.window.kernel_x} * invariant.window.kernel_y * depth;
    const std::int64_t map_bytes = divide_up<std::int64_t>(weights, 128) * 16 * variant.output.size.z;
    const std::uint32_t offset = invariant.in_tile(invariant.weight_base + decode_weight_row(row).map_offset);
    const auto origin =
        fabric_.cmx->origins(tile_).find(Swizzle(fabric_.platform, variant.weight_swizzle)(offset));
    if (!origin || map_bytes > invariant.window_bytes) return std::nullopt;

    const auto [entry, is_new] =
        set_bits_.try_emplace({fabric_.ddr->physical(origin->address), map_bytes}, 0);
    std::uint64_t& set_bits = entry->second;
    const auto count = [&](Bytes piece) { set_bits += count_bits(piece); };
    if (is_new && !read_through(offset, map_bytes, variant.weight_swizzle, count)) set_bits = 0;

    // Scratch memory and inputs read as zeros.
    if (set_bits == 0) return std::nullopt;
    return std::min(static_cast<double>(set_bits) / static_cast<double>(weights * variant.output.size.z),
                    1.0);
}

}  // namespace vpu
