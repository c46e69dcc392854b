#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include "models/values/value_counts.h"

// The inner loops of the tuned path. Operands are `std::int16_t`, with the zero point taken off, or `float`.
// Lanes are output channels, so each sum keeps the reference's order and is the same to the bit.

namespace vpu {

template <typename Operand>
using SumOf = std::conditional_t<std::is_same_v<Operand, float>, float, std::int32_t>;

/// Rows of channels are padded to this, the widest vector's lanes.
constexpr int channel_step = 16;
/// A convolution works on panels of this many output channels, and on up to so many pixels at a time.
constexpr int panel_channels = 32;
constexpr int block_pixels = 6;

/// A word is 32 bits of operands: one float, or two integers that follow one another.
template <typename Operand>
constexpr int operands_per_word = 4 / sizeof(Operand);

/// Words that follow one another in a window.
struct WordRun {
    std::size_t offset = 0;  ///< in operands, from the window's start
    int first_word = 0;      ///< in the panel
    int words = 0;
};

/// A stretch of the sums of some pixels and channels. The windows and the sums have `block_pixels` to spare.
template <typename Operand>
struct ConvolutionBlock {
    const Operand* const* windows = nullptr;
    int pixels = 0, channels = 0;
    std::span<const WordRun> runs;
    const Operand* panel = nullptr;  ///< [word][channel]
    bool continues_sums = false, skips_zero_weights = false;
};

/// Takes an 8-bit code to its operand: `(code ^ flip) - zero_point`.
struct ByteCoding {
    int flip = 0, zero_point = 0;
};

/// How operands are stored: as fp16, as 8-bit integers, or as narrower codes that index 16 values.
template <typename Operand>
struct StoredCoding {
    int operand_bits = 0;
    ByteCoding bytes;
    const Operand* narrow_values = nullptr;
};

template <typename Operand>
struct ChannelwiseRow {
    const Operand* first_window = nullptr;
    std::size_t window_step = 0;
    std::span<const std::size_t> taps;        ///< offsets inside a window
    const SumOf<Operand>* weights = nullptr;  ///< [tap][channel]; none takes the maximum
    int pixels = 0, channels = 0;
    bool multiplies = false;  ///< two weighted taps, instead of adding them
};

/// Sums on their way through the PPE. Pitches are between pixels.
template <typename Sum>
struct SumBlock {
    const Sum* sums = nullptr;
    std::size_t pitch = 0;
    int pixels = 0, first_channel = 0, channels = 0;
    std::uint8_t* output = nullptr;
    std::size_t output_pitch = 0;
};

/// A `LookupTable`, laid out for gathering.
struct VectorTable {
    struct Range {
        int low = 0, high = 0;  ///< fp16 bits
        float value = 0;
        bool passes_through = false;
    };

    bool odd = false;
    std::vector<Range> ranges;
    std::array<std::int32_t, 64> segments{};  ///< 16 times the first line, and the mantissa's spare bits
    std::vector<float> slopes, intercepts;
};

/// The PPE's common settings, in the type that it computes in. The output is 8-bit integers or fp16.
template <typename Real>
struct VectorPpe {
    const Real* bias = nullptr;
    const Real* scale = nullptr;
    const VectorTable* table = nullptr;
    Real slope = 1;
    float low = 0, high = 0;                                               ///< for fp16
    int whole_low = 0, whole_high = 0, counted_below = 0, zero_point = 0;  ///< for integers
    bool slope_replaces_scale = false, to_f16 = false, saturates_f16 = false;
};

template <typename Operand>
struct OperandKernels {
    using Sum = SumOf<Operand>;

    /// Spreads `packed` over the set bits of `map`, with zeros between.
    void (*expand)(const Operand* packed, std::span<const std::uint8_t> map, Operand* to);
    /// Turns `channel_step` rows of words into as many columns of a panel. It works on eights of words.
    void (*transpose)(const Operand* rows, int pitch_words, int words, Operand* panel);
    /// The same from rows as they are stored, with at most 16 bits for each word.
    void (*transpose_stored)(const std::uint8_t* rows, int pitch_bytes, int words,
                             StoredCoding<Operand> coding, Operand* panel);
    /// Writes [pixel][panel_channels] sums.
    void (*convolve)(const ConvolutionBlock<Operand>& block, Sum* sums);
    void (*channelwise)(const ChannelwiseRow<Operand>& row, Sum* sums);
    ValueCounts (*float_ppe)(const VectorPpe<float>& ppe, const SumBlock<Sum>& block);
};

struct VectorKernels {
    /// Converts whole vectors only, and returns how many values that was.
    std::size_t (*widen_bytes)(const std::uint8_t* from, std::size_t count, ByteCoding coding,
                               std::int16_t* to);
    bool (*all_finite)(const float* values, std::size_t count);
    /// A double holds a 33-bit sum times a 16-bit multiplier exactly.
    ValueCounts (*integer_ppe)(const VectorPpe<double>& ppe, const SumBlock<std::int32_t>& block);
    OperandKernels<std::int16_t> integers;
    OperandKernels<float> floats;

    template <typename Operand>
    [[nodiscard]] const OperandKernels<Operand>& of() const {
        if constexpr (std::is_same_v<Operand, float>) {
            return floats;
        } else {
            return integers;
        }
    }
};

/// A set of kernels for each instruction set that this host has, the fastest first.
std::vector<const VectorKernels*> host_vector_kernels();

}  // namespace vpu
