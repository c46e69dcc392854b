#pragma once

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
/// A convolution works on blocks of this many output channels and pixels.
constexpr int panel_channels = 32;
constexpr int block_pixels = 6;

/// A word is 32 bits of operands: one float, or two integers that follow one another.
template <typename Operand>
struct ConvolutionBlock {
    const Operand* windows[block_pixels]{};
    const Operand* panel = nullptr;  ///< [window row][word][channel]
    int rows = 0, row_words = 0;
    std::size_t row_pitch = 0;  ///< operands between the rows of a window
    int channels = 0;
    bool skips_zero_weights = false;
};

template <typename Operand>
struct ChannelwiseRow {
    const Operand* first_window = nullptr;
    std::size_t window_step = 0;
    std::span<const std::size_t> taps;        ///< offsets inside a window
    const SumOf<Operand>* weights = nullptr;  ///< [tap][channel]; none takes the maximum
    int pixels = 0, channels = 0;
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

/// The PPE's common settings, in the type that it computes in. The output is 8-bit integers or fp16.
template <typename Real>
struct VectorPpe {
    const Real* bias = nullptr;
    const Real* scale = nullptr;
    Real slope = 1, low = 0, high = 0;
    int zero_point = 0;
    bool slope_replaces_scale = false, to_f16 = false, saturates_f16 = false;
};

template <typename Operand>
struct OperandKernels {
    using Sum = SumOf<Operand>;

    /// Spreads `packed` over the set bits of `map`, with zeros between.
    void (*expand)(const Operand* packed, std::span<const std::uint8_t> map, Operand* to);
    /// Turns `channel_step` rows of words into as many columns of a panel.
    void (*transpose)(const Operand* rows, int pitch_words, int words, Operand* panel);
    /// Writes [block_pixels][panel_channels] sums.
    void (*convolve)(const ConvolutionBlock<Operand>& block, Sum* sums);
    void (*channelwise)(const ChannelwiseRow<Operand>& row, Sum* sums);
    ValueCounts (*float_ppe)(const VectorPpe<float>& ppe, const SumBlock<Sum>& block);
};

struct VectorKernels {
    /// Both convert whole vectors only, and return how many values that was.
    std::size_t (*widen_bytes)(const std::uint8_t* from, std::size_t count, int flip, int zero_point,
                               std::int16_t* to);
    std::size_t (*widen_f16)(const std::uint8_t* from, std::size_t count, float* to);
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
