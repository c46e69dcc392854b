#pragma once

#include <optional>

#include "models/dpu_values/dpu_job.h"

namespace vpu {

/// The table's function at `x`, which is first rounded to fp16.
float look_up(const LookupTable& table, float x);

/// What the PPE makes of one variant's sums: the bits of the output values.
class PpeValues {
public:
    PpeValues(const DpuJob& job, Bytes weight_table);
    PpeValues(const PpeValues&) = delete;
    PpeValues& operator=(const PpeValues&) = delete;

    /// The vector kernels also write the padding of each row of channels.
    template <typename Sum>
    [[nodiscard]] ValueCounts apply(const SumBlock<Sum>& block) const;

private:
    std::uint32_t integer_path(std::int32_t sum, const ChannelScale& channel, ValueCounts& counts) const;
    std::uint32_t float_path(float sum, const ChannelScale& channel, ValueCounts& counts) const;
    std::uint32_t convert(float value, ValueCounts& counts) const;
    [[nodiscard]] bool fits_vector_kernels() const;

    template <typename Real>
    void prepare(VectorPpe<Real>& ppe, std::vector<Real>& lanes) const;

    PpeSettings settings_;
    DataType output_type_;
    int output_bytes_;
    const VectorKernels* kernels_;
    std::optional<LookupTable> table_;
    std::vector<ChannelScale> scales_;

    // For the vector kernels, of which one path is prepared.
    VectorTable vector_table_;
    std::vector<float> float_lanes_;  ///< every bias, then every scale
    std::vector<double> integer_lanes_;
    VectorPpe<float> float_ppe_;
    VectorPpe<double> integer_ppe_;
};

}  // namespace vpu
