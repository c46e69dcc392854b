#pragma once

#include "sim/compiler/tiles/post_processing.h"

namespace vpu::compiler {

/// How a DPU operator's weights are stored. Any run of output channels makes a block: their rows of the
/// weight table, their sparsity maps, then their values. Computed weights have the first two only.
class WeightFormat {
public:
    WeightFormat() = default;
    WeightFormat(const Target& target, const Instruction& instruction);

    /// The most that a block of this many channels takes; 0 for an operator without weights.
    [[nodiscard]] std::int64_t block_bytes(int channels) const;
    /// Its offsets count from its own start. With computed weights they are absolute: the block will lie at
    /// `table`, and the first channel's weights at `pixels`.
    [[nodiscard]] std::vector<std::uint8_t> block(const PpeProgram& ppe, int first_channel, int channels,
                                                  std::uint32_t table, std::uint32_t pixels) const;

    [[nodiscard]] bool is_sparse() const { return map_bytes_ > 0; }
    [[nodiscard]] double density() const { return density_; }
    /// Tells the DPU how they are stored.
    void describe(DpuInvariant& invariant) const;
    void describe(DpuArithmetic& arithmetic) const;
    /// Input channels with weights.
    [[nodiscard]] int depth() const { return depth_; }

private:
    [[nodiscard]] Bytes given(int channel) const;
    void narrow_if_integers(const Target& target, const Instruction& instruction);
    void append_narrowed(const std::vector<std::uint8_t>& halves, std::vector<std::uint8_t>& block) const;
    void expand(int channel, float factor, std::vector<std::uint8_t>& values) const;

    const DpuOperator* dpu_ = nullptr;
    int value_bytes_ = 1;
    int taps_ = 1, given_depth_ = 1, depth_ = 1;
    int map_bytes_ = 0, set_bytes_ = 0;  ///< per channel
    int computed_pitch_bytes_ = 0;
    int narrow_bits_ = 0;  ///< of `f16` weights that are small integers: 8, or 4 with a palette
    int least_integer_ = 0;
    double density_ = 1;
};

}  // namespace vpu::compiler
