#pragma once

#include "models/dpu/dpu_parameters.h"
#include "models/dpu/dpu_workload.h"
#include "models/ppe/ppe_parameters.h"

namespace vpu {

/// Each pixel and each output channel's weights are moved in words of this size, however few are needed.
constexpr int dpu_word_bytes = 32;

/// Whether every output sums over all input channels, rather than using only its own.
constexpr bool sums_channels(DpuOperation operation) {
    return operation == DpuOperation::convolution || operation == DpuOperation::channel_sum;
}

/// What each stage of the pipeline takes for a unit of one workload's work, in DPU cycles. A patch of
/// pixels and a group of channels are what the MPEs work on at once.
struct DpuRates {
    double multiply = 0;      ///< per patch and group
    double input_read = 0;    ///< per patch and word of channels, over all kernel taps
    double read_latency = 0;  ///< per block and word of channels
    double weight_read = 0;   ///< per block and group
    double post_process = 0;  ///< per patch and group
    double write = 0;         ///< per patch and group
    /// The words of a pixel that a block reads if the operation sums channels.
    double summed_words = 0;
    /// Input channels that contribute to each output.
    int depth = 1;
};

DpuRates dpu_rates(const DpuWorkload& workload, const DpuParameters& dpu, const PpeParameters& ppe);

}  // namespace vpu
