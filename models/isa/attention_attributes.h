#pragma once

#include <bit>
#include <optional>

#include "models/isa/kernel_attributes.h"

// The attributes of the attention kernels, as in kernel_attributes.h.

namespace vpu::kernels {

/// Where each optional operand is among a call's inputs.
struct AttentionOperands {
    using Place = std::optional<int>;
    Place cached_keys, cached_values, mask, scale, sink, bias, last_position, key_scale, value_scale;
};

struct AttentionAttributes {
    std::uint64_t tensors = 0;  ///< a bit for each operand that is present; the output has the highest
    std::int32_t padding = 0;   ///< last keys, which take no part. In sdpa, whether there is a mask
    float masked_below = 0;     ///< the kernel may skip such scores, which weigh nothing anyway

    void transfer(AttributeStream& stream) {
        stream.marker(mask_follows);
        stream(tensors, padding, masked_below);
    }

    [[nodiscard]] AttentionOperands::Place place(int bit) const {
        if ((tensors >> bit & 1) == 0) return std::nullopt;
        return std::popcount(tensors & ((1U << bit) - 1));
    }

    /// Kernels that know no sink have one operand fewer.
    [[nodiscard]] AttentionOperands operands() const {
        if (std::bit_width(tensors) < 10) return {.mask = place(3), .scale = place(4), .bias = place(5)};
        return {.mask = place(3), .scale = place(4), .sink = place(5), .bias = place(6)};
    }
};

/// The attention_dma kernels, whose tensors stay in DDR.
struct StreamedAttentionAttributes {
    AttentionAttributes common;
    bool is_flash = false;
    std::int32_t window = -1;  ///< how many keys a query sees, itself included; -1 for all before it
    std::int32_t cache_slides = 0, has_zero_sink = 0, values_are_transposed = 0;

    void transfer(AttributeStream& stream) {
        common.transfer(stream);
        if (!is_flash) return;
        stream.marker(0);
        if (std::bit_width(common.tensors) > 10) stream(window, cache_slides);
        if (has_cache_operands()) stream(has_zero_sink, values_are_transposed);
    }

    [[nodiscard]] bool has_cache_operands() const { return std::bit_width(common.tensors) > 14; }

    [[nodiscard]] AttentionOperands operands() const {
        const auto place = [&](int bit) { return common.place(bit); };
        if (!has_cache_operands()) {
            return {.mask = place(3),
                    .scale = place(4),
                    .sink = place(5),
                    .bias = place(6),
                    .last_position = place(8)};
        }
        return {place(3), place(4), place(5), place(6), place(7), place(8), place(10), place(11), place(12)};
    }
};

/// flash_sdpa, which adds a block of keys to the sums of the blocks before it.
struct AttentionBlockAttributes {
    static constexpr std::int64_t is_last = 2, has_mask = 4;
    std::int64_t flags = 0, padding = 0;

    void transfer(AttributeStream& stream) {
        stream.marker(end_of_tensors);
        stream(flags, padding);
    }
};

}  // namespace vpu::kernels
