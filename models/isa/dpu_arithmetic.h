#pragma once

#include <vector>

#include "models/isa/dpu_descriptor.h"

namespace vpu {

/// One output channel's bias and scale. The PPE's path decides which pair counts.
struct ChannelScale {
    float bias = 0, scale = 1;
    std::int32_t integer_bias = 0;
    int multiplier = 1, shift = 0;
};

enum class PpeOutput : std::uint8_t { integer, f16, bf16, f32, f8 };
enum class Rounding : std::uint8_t { ties_to_even, ties_away, down };

struct PpeSettings {
    bool integer_path = false;
    bool scales_from_table = false;
    ChannelScale common;  ///< of every channel, unless the weight table gives each its own

    float slope = 1;  ///< float path: multiplies negative values, or all that a lookup table gives
    bool slope_replaces_scale = false;  ///< before 5010
    int slope_multiplier = 1, slope_shift = 0;

    PpeOutput output = PpeOutput::f16;
    Rounding rounding = Rounding::ties_to_even;
    double low = 0, high = 0;  ///< the clamp, as values before the zero point is added
    int zero_point = 0;
    bool saturates_f16 = false;
    std::uint32_t lookup_offset = 0;
};

/// The part of an invariant that only the values need.
struct DpuArithmetic {
    int input_zero_point = 0, weight_zero_point = 0;
    int first_scale = 1, second_scale = 1;  ///< of an elementwise operation's operands
    bool sums_squares = false;
    bool palettised = false;
    std::array<std::uint16_t, 16> palette{};
    int element_channels = 0;  ///< channels in each of a pixel's storage elements
    int dropped_value = 0;     ///< what a sparse output leaves out
    PpeSettings ppe;
};

/// Refuses, by name, a setting that would change the values and is not modelled.
DpuArithmetic decode_arithmetic(Platform platform, Bytes invariant_record, const DpuInvariant& invariant);

/// Reads a row of the table for each of `scales`.
void decode_channel_scales(Bytes weight_table, std::span<ChannelScale> scales);

constexpr std::size_t storage_element_bytes = 4;
/// Where an entry of the storage-element table puts its channels.
struct StorageElement {
    std::uint32_t offset = 0;  ///< in bytes from the input's
    int tile = 0;              ///< counts only where a 3720 splits the input
};
StorageElement decode_storage_element(Bytes entry);

/// A function as straight lines between fp16 values. Every number here is fp16 bits.
struct LookupTable {
    static constexpr std::uint16_t pass_through = 0xFFFF;
    struct Range {
        std::uint16_t value = 0, low = 0, high = 0;
    };
    struct Segment {
        int first_line = 0, mantissa_bits = 0;
    };
    struct Line {
        std::uint16_t slope = 0, intercept = 0;
    };

    std::vector<Range> ranges;
    bool odd = false;
    std::array<Segment, 64> segments{};  ///< by sign and exponent
    std::vector<Line> lines;
};

/// `memory` starts at the table, whose length follows from its content.
LookupTable decode_lookup_table(Bytes memory);

}  // namespace vpu
