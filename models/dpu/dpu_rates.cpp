#include "models/dpu/dpu_rates.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "models/isa/geometry.h"
#include "models/ppe/ppe_timing.h"

namespace vpu {
namespace {

constexpr int word_bits = dpu_word_bytes * 8;

double kernel_taps(const DpuWorkload& workload) {
    return static_cast<double>(workload.window.kernel_x) * workload.window.kernel_y;
}

/// The DPU's 16 channels per pixel are a minimum that only a first layer's input may go below.
bool is_first_layer(const DpuWorkload& workload) {
    return workload.stored_channels > 0 && workload.stored_channels < channel_group;
}

int channels_or_all(int channels, const DpuWorkload& workload) {
    return channels > 0 ? std::min(channels, workload.input.z) : workload.input.z;
}

/// Sparse data keeps only its nonzero values, and a map with a bit for every value.
double stored_bits(int value_bits, double density) {
    return density < 1 ? value_bits * density + 1 : value_bits;
}

double multiply_cycles(const DpuWorkload& workload, int depth, const DpuParameters& dpu) {
    // The MPEs move in step, so all wait for the one whose share of nonzero products is largest.
    const double density = workload.weight_density * workload.input_density;
    const double busy_share =
        std::min(1.0, density + dpu.sparsity_imbalance * std::sqrt(density * (1 - density)));
    const double int8_products = depth * busy_share * std::max(bits(workload.input_type), 8) / 8;
    const double least = is_first_layer(workload) ? dpu.first_layer_tap_cycles : 1;
    return kernel_taps(workload) * std::max(least, int8_products * dpu.array.mpes() / dpu.int8_macs);
}

/// Neighbours that lie `stride_bytes` apart are read together; without swizzling some share a bank.
double bank_slowdown(bool swizzled, std::int64_t stride_bytes, const DpuReadParameters& read) {
    if (swizzled || stride_bytes <= 0) return 1;
    const auto alignment = static_cast<double>(stride_bytes & -stride_bytes);
    constexpr double neighbours = 16;
    const double banks = std::clamp<double>(read.bank_period_bytes / alignment, 1, neighbours);
    return 1 + (read.unswizzled_slowdown - 1) * (neighbours - banks) / (neighbours - 1);
}

/// Cycles to read some words at a share of the bandwidth.
double words_cycles(int words, double share, const DpuPortParameters& ports) {
    return words * dpu_word_bytes /
           (share * ports.read_count * ports.width_bytes * ports.transfers_per_cycle);
}

double input_share(MpeMode mode, const DpuReadParameters& read) {
    if (mode == MpeMode::cuboid_8x16) return read.even_share;
    return mode == MpeMode::cuboid_16x16 ? read.major_share : read.minor_share;
}

double weight_share(MpeMode mode, const DpuReadParameters& read) {
    if (mode == MpeMode::cuboid_8x16) return read.even_share;
    return mode == MpeMode::cuboid_16x16 ? read.minor_share : read.major_share;
}

bool reuses_windows(const DpuWorkload& workload, const DpuReadParameters& read) {
    return workload.operation == DpuOperation::depthwise && workload.window == Window{3, 3, 1, 1} &&
           workload.output.z <= read.window_reuse_channels && !workload.window_reuse_disabled;
}

double input_read_cycles(const DpuWorkload& workload, const DpuParameters& dpu) {
    const DpuReadParameters& read = dpu.read;
    const int channels = workload.stored_channels > 0 ? workload.stored_channels : workload.input.z;
    const std::int64_t pixel_bytes = std::int64_t{channels} * bits(workload.input_type) / 8;

    double cycles = is_elementwise(workload.operation)
                        ? 2 * words_cycles(dpu.array.pixels(), read.elementwise_share, dpu.ports)
                        : words_cycles(dpu.array.pixels(), input_share(workload.mode, read), dpu.ports);
    cycles *= bank_slowdown(workload.input_swizzled, pixel_bytes * workload.window.stride_x, read);
    if (workload.window.stride_x > 1 && pixel_bytes <= dpu_word_bytes) cycles *= read.strided_slowdown;
    if (workload.operation == DpuOperation::max_pool) cycles *= read.max_pool_slowdown;
    if (workload.input_split) cycles *= read.split_input_slowdown;
    cycles += dpu.array.pixels() * workload.remote_input_share * read.remote_word_cycles;
    if (reuses_windows(workload, read)) cycles *= read.window_reuse_share;
    return cycles * kernel_taps(workload);
}

/// Operations that keep channels apart finish one word of channels before they ask for the next.
double read_latency_cycles(const DpuWorkload& workload, const DpuReadParameters& read) {
    if (sums_channels(workload.operation)) return 0;
    const double further_taps = reuses_windows(workload, read) ? 0 : kernel_taps(workload) - 1;
    return read.word_latency_cycles + read.tap_latency_cycles * further_taps;
}

double weight_read_cycles(const DpuWorkload& workload, int depth, const DpuParameters& dpu) {
    if (!has_weights(workload.operation)) return 0;
    const double taps = kernel_taps(workload);
    const double words_per_tap =
        depth * stored_bits(workload.weight_bits, workload.weight_density) / word_bits;
    const bool tap_by_tap = workload.operation == DpuOperation::convolution && depth >= channel_group;
    const double words = tap_by_tap ? taps * std::ceil(words_per_tap) : std::ceil(taps * words_per_tap);
    const auto channel_bytes = static_cast<std::int64_t>(taps * words_per_tap * dpu_word_bytes);
    return words * words_cycles(dpu.array.channels, weight_share(workload.mode, dpu.read), dpu.ports) *
           bank_slowdown(workload.weights_swizzled, channel_bytes, dpu.read);
}

double write_cycles(const DpuWorkload& workload, const DpuParameters& dpu) {
    const double port_bytes_per_cycle =
        dpu.ports.transfers_per_cycle * dpu.ports.write_count * dpu.ports.width_bytes;
    const double outputs = dpu.array.mpes();
    const double in_order = outputs * bits(workload.output_type) / (8 * port_bytes_per_cycle);
    switch (workload.permutation) {
        case Permutation::xzy:
        case Permutation::xyz: return std::max(in_order, outputs / dpu.write.width_first_elements_per_cycle);
        case Permutation::yzx:
        case Permutation::yxz: return std::max(in_order, outputs / dpu.write.height_first_elements_per_cycle);
        default: return in_order;
    }
}

}  // namespace

DpuRates dpu_rates(const DpuWorkload& workload, const DpuParameters& dpu, const PpeParameters& ppe) {
    const int depth =
        sums_channels(workload.operation) ? channels_or_all(workload.weighted_channels, workload) : 1;
    const double pixel_bits = channels_or_all(workload.stored_channels, workload) *
                              stored_bits(bits(workload.input_type), workload.input_density);
    const auto scaling = has_weights(workload.operation) ? PpeScaling::per_channel : PpeScaling::per_tensor;
    return {.multiply = multiply_cycles(workload, depth, dpu),
            .input_read = input_read_cycles(workload, dpu),
            .read_latency = read_latency_cycles(workload, dpu.read),
            .weight_read = weight_read_cycles(workload, depth, dpu),
            .post_process = ppe_cycles(dpu.array.mpes(), workload.output_type, scaling, ppe),
            .write = write_cycles(workload, dpu),
            .summed_words = std::ceil(pixel_bits / word_bits),
            .depth = depth};
}

}  // namespace vpu
