#include <algorithm>

#include "models/codec/bitcompactor.h"

namespace vpu::bitcompactor {
namespace {

using BlockPair = std::array<std::uint8_t, 2 * block_bytes>;

template <typename Rearrange>
void rearrange_pairs(std::span<std::uint8_t> bytes, const Rearrange& rearrange) {
    for (; bytes.size() >= sizeof(BlockPair); bytes = bytes.subspan(sizeof(BlockPair))) {
        BlockPair to{};
        for (std::size_t i = 0; i < block_bytes; ++i) rearrange(bytes, to, i);
        std::ranges::copy(to, bytes.begin());
    }
}

}  // namespace

void split_halves(std::span<std::uint8_t> bytes) {
    rearrange_pairs(bytes, [](Bytes from, BlockPair& to, std::size_t i) {
        const std::uint8_t low = from[2 * i];
        const std::uint8_t high = from[2 * i + 1];
        to[i] = low << 1 | high >> 7;
        to[block_bytes + i] = high << 1 | low >> 7;
    });
}

void join_halves(std::span<std::uint8_t> bytes) {
    rearrange_pairs(bytes, [](Bytes from, BlockPair& to, std::size_t i) {
        const std::uint8_t mantissa = from[i];
        const std::uint8_t exponent = from[block_bytes + i];
        to[2 * i] = mantissa >> 1 | exponent << 7;
        to[2 * i + 1] = exponent >> 1 | mantissa << 7;
    });
}

}  // namespace vpu::bitcompactor
