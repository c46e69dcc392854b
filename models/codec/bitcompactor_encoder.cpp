#include <algorithm>
#include <cmath>

#include "models/codec/bit_stream.h"
#include "models/codec/bitcompactor.h"
#include "models/isa/traits.h"

namespace vpu::bitcompactor {
namespace {

/// One way to write a block.
struct BlockPlan {
    int bits = 0;  ///< with header and padding
    Mode mode = Mode::plain;
    std::uint8_t offset = 0;
    int width = 8;
    int wide_symbols = 0;  ///< those that take 8 bits; 0 if the block has one width
    Block symbols{};
};

int count_above(const Block& block, std::uint8_t limit) {
    std::uint8_t count = 0;
    for (const std::uint8_t byte : block) count += byte > limit ? 1 : 0;
    return count;
}

/// By bisection, which vectorises where sorting does not.
std::uint8_t lower_median(const Block& block) {
    int median = 0;
    for (int bit = 128; bit > 0; bit /= 2) {
        if (count_above(block, median + bit - 1) > int{block_bytes / 2}) median += bit;
    }
    return median;
}

Block filled_with(std::uint8_t byte) {
    Block block{};
    block.fill(byte);
    return block;
}

Block symbols_of(const Block& block, Mode mode, const Block& prediction) {
    Block symbols{};
    for (std::size_t i = 0; i < block_bytes; ++i) symbols[i] = block[i] - prediction[i];
    if (is_zigzag(mode)) {
        for (std::uint8_t& symbol : symbols) symbol = symbol << 1 ^ (symbol > 127 ? 0xFF : 0);
    }
    return symbols;
}

/// Tries the predictions that Intel's encoder tries, and keeps to the same least widths, since it is not
/// known whether the hardware takes narrower ones.
class BlockPlanner {
public:
    BlockPlanner(const Block& block, const Block* previous, bool byte_aligned)
        : block_(block), byte_aligned_(byte_aligned), best_{.bits = padded(2) + 8 * int{block_bytes}} {
        std::uint8_t least = UINT8_MAX;
        std::uint8_t least_biased = UINT8_MAX;  // flipping the top bit orders signed bytes as unsigned ones
        int sum_biased = 0;
        for (const std::uint8_t byte : block) {
            const std::uint8_t biased = byte ^ 0x80;
            least = std::min(least, byte);
            least_biased = std::min(least_biased, biased);
            sum_biased += biased;
        }
        const auto mean = std::lround(sum_biased / double{block_bytes} - 128);

        consider(Mode::offset, filled_with(least));
        consider(Mode::zigzag_offset, filled_with(least_biased ^ 0x80), byte_aligned);
        consider(Mode::zigzag_offset, filled_with(mean));
        consider(Mode::zigzag_offset, filled_with(lower_median(block)));
        consider(Mode::plain, {});
        consider(Mode::zigzag, {});
        if (byte_aligned && previous != nullptr) consider(Mode::previous_block, *previous);
    }

    /// Null if the block is best left raw.
    [[nodiscard]] const BlockPlan* best() const { return shrinks_ ? &best_ : nullptr; }

private:
    [[nodiscard]] int padded(int bits) const { return byte_aligned_ ? align_up(bits, 8) : bits; }

    void consider(Mode mode, const Block& prediction, bool may_be_dual = true) {
        constexpr int symbols_per_block = block_bytes;
        const Block symbols = symbols_of(block_, mode, prediction);
        const int offset_bits = has_offset(mode) ? 8 : 0;
        const auto offer = [&](int bits, int width, int wide_symbols) {
            if (bits >= best_.bits) return;
            best_ = {bits, mode, prediction[0], width, wide_symbols, symbols};
            shrinks_ = true;
        };
        for (int width = byte_aligned_ ? 2 : 1; width < 8; ++width) {
            const int too_wide = count_above(symbols, (1 << width) - 1);
            if (too_wide == 0 && width >= 3) {
                offer(padded(10) + offset_bits + symbols_per_block * width, width, 0);
                return;
            }
            const int wide = std::max(too_wide, 1);  // a bitmap is never empty
            const int payload_bits = symbols_per_block * width + wide * (8 - width);
            if (may_be_dual)
                offer(padded(20) + offset_bits + symbols_per_block + padded(payload_bits), width, wide);
        }
    }

    const Block& block_;
    bool byte_aligned_;
    BlockPlan best_;
    bool shrinks_ = false;
};

void write_type(BlockType type, BitWriter& writer) { writer.write(static_cast<std::uint32_t>(type), 2); }

void write_compressed(const BlockPlan& plan, bool byte_aligned, BitWriter& writer) {
    const bool is_dual = plan.wide_symbols > 0;
    write_type(BlockType::compressed, writer);
    writer.write(static_cast<std::uint32_t>(plan.mode), 3);
    writer.write(plan.width % 8, 3);
    writer.write(is_dual ? 1 : 0, 2);
    if (is_dual) writer.write(int{block_bytes} * plan.width + plan.wide_symbols * (8 - plan.width), 10);
    if (byte_aligned) writer.pad_to(8);
    if (has_offset(plan.mode)) writer.write(plan.offset, 8);

    std::uint64_t bitmap = 0;
    if (is_dual) {
        for (std::size_t i = 0; i < block_bytes; ++i)
            bitmap |= static_cast<std::uint64_t>(plan.symbols[i] >> plan.width != 0) << i;
        bitmap = std::max<std::uint64_t>(bitmap, 1);
        writer.write(static_cast<std::uint32_t>(bitmap), 32);
        writer.write(bitmap >> 32, 32);
    }
    for (std::size_t i = 0; i < block_bytes; ++i)
        writer.write(plan.symbols[i], (bitmap >> i & 1) != 0 ? 8 : plan.width);
    if (byte_aligned) writer.pad_to(8);
}

}  // namespace

std::vector<std::uint8_t> encode(Bytes bytes, Platform platform) {
    const bool byte_aligned = traits(platform).has_aligned_codec;
    BitWriter writer;
    Block previous{};
    for (bool is_first = true; bytes.size() >= block_bytes; is_first = false) {
        Block block{};
        std::copy_n(bytes.begin(), block_bytes, block.begin());
        bytes = bytes.subspan(block_bytes);
        const BlockPlanner planner(block, is_first ? nullptr : &previous, byte_aligned);
        if (const BlockPlan* plan = planner.best()) {
            write_compressed(*plan, byte_aligned, writer);
        } else {
            write_type(BlockType::raw, writer);
            if (byte_aligned) writer.pad_to(8);
            for (const std::uint8_t byte : block) writer.write(byte, 8);
        }
        previous = block;
    }
    if (!bytes.empty()) {
        write_type(BlockType::last, writer);
        writer.write(bytes.size(), 6);
        for (const std::uint8_t byte : bytes) writer.write(byte, 8);
    }
    write_type(BlockType::end, writer);
    return writer.finish(32);
}

}  // namespace vpu::bitcompactor
