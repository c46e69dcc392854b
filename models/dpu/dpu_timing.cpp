#include "models/dpu/dpu_timing.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "models/dpu/dpu_rates.h"
#include "models/isa/geometry.h"

// The accumulators hold one block of the output: some patches by some groups. While a block is multiplied,
// its inputs and weights stream in and the block before it streams out. Only the blocks at the far edges
// differ in size, so there are at most eight kinds. models/dpu/README.md has the mechanisms.
namespace vpu {
namespace {

/// Equal blocks along one axis of the output.
struct BlockRun {
    double count = 0;
    int size = 0;        ///< in patches or groups
    double present = 0;  ///< the same, without the columns or channels that lie beyond the output
    double worked = 1;   ///< the share of the kernel's taps that is not skipped as padding
};
using BlockRuns = std::array<BlockRun, 2>;  ///< all blocks but the last, then the last

BlockRuns cut_into_blocks(int extent, int unit, int block_size) {
    const int units = divide_up(std::max(extent, 1), unit);
    const int whole = (units - 1) / block_size;
    const int last = units - whole * block_size;
    return {{{.count = static_cast<double>(whole),
              .size = block_size,
              .present = static_cast<double>(block_size)},
             {.count = 1, .size = last, .present = static_cast<double>(last)}}};
}

/// A last patch of a single column or row skips the taps at which that line lies in the padding.
void skip_padding(BlockRun& last, int extent, int side, bool padded, int kernel, double saving) {
    if (padded && extent % side == 1 && kernel > 1) last.worked = 1 - saving / (kernel * last.size);
}

struct BlockGrid {
    BlockRuns across, down, deep;
};

BlockGrid block_grid(const DpuWorkload& workload, const DpuParameters& dpu) {
    const int patches_across = workload.mode == MpeMode::cuboid_4x16 ? 2 : 4;
    const int patches_down = workload.mode == MpeMode::cuboid_16x16 ? 4 : 2;
    const int groups = std::max(dpu.accumulators / (patches_across * patches_down), 1);
    const Xyz& output = workload.output;
    const DpuArrayParameters& array = dpu.array;
    BlockGrid grid{.across = cut_into_blocks(output.x, array.width, patches_across),
                   .down = cut_into_blocks(output.y, array.height, patches_down),
                   .deep = cut_into_blocks(output.z, array.channels, groups)};

    grid.across.back().present -=
        static_cast<double>(align_up(output.x, array.width) - output.x) / array.width;
    // Channels are stored in whole sixteens, and the MPEs beyond those only idle.
    const int idle_channels = align_up(output.z, array.channels) - align_up(output.z, channel_group);
    grid.deep.back().present -= static_cast<double>(std::max(idle_channels, 0)) / array.channels;
    if (workload.operation == DpuOperation::convolution) {
        const Padding& padding = workload.padding;
        skip_padding(grid.across.back(), output.x, array.width, padding.right > 0, workload.window.kernel_x,
                     dpu.padding_column_saving);
        skip_padding(grid.down.back(), output.y, array.height, padding.top + padding.bottom > 0,
                     workload.window.kernel_y, dpu.padding_row_saving);
    }
    return grid;
}

/// The cycles that each stage would need for a block if it had the DPU to itself.
struct StageCycles {
    double multiply = 0;
    double input_reads = 0;
    double weight_reads = 0;
    double read_latency = 0;
    double post_process = 0;
    double writes = 0;
    double remote_writes = 0;

    [[nodiscard]] double output() const { return std::max({post_process, writes, remote_writes}); }

    void add(const StageCycles& block, double count) {
        multiply += count * block.multiply;
        input_reads += count * block.input_reads;
        weight_reads += count * block.weight_reads;
        read_latency += count * block.read_latency;
        post_process += count * block.post_process;
        writes += count * block.writes;
        remote_writes += count * block.remote_writes;
    }
};

int channels_of(const BlockRun& deep, const DpuArrayParameters& array) {
    return static_cast<int>(deep.present * array.channels + 0.5);  // NOLINT(*-incorrect-roundings): positive
}

int words_of(int channels, DataType type) { return divide_up(channels * bits(type), dpu_word_bytes * 8); }

StageCycles block_stages(const BlockRun& across, const BlockRun& down, const BlockRun& deep,
                         const DpuWorkload& workload, const DpuRates& rates, const DpuParameters& dpu) {
    const int channels = channels_of(deep, dpu.array);
    const double groups = deep.present;
    const double patches = across.size * down.size;
    const double present_patches = across.present * down.size;
    const double worked = across.worked * down.worked;
    const double input_words =
        sums_channels(workload.operation) ? rates.summed_words : words_of(channels, workload.input_type);
    const double remote_pixel = words_of(channels, workload.output_type) * dpu.write.remote_word_cycles +
                                divide_up(channels, channel_group) * dpu.write.remote_group_cycles;
    return {
        .multiply = rates.multiply * patches * deep.size * worked,
        .input_reads = rates.input_read * present_patches * input_words * worked,
        .weight_reads = rates.weight_read * groups,
        .read_latency = rates.read_latency * input_words,
        .post_process = rates.post_process * patches * groups,
        .writes = rates.write * patches * groups,
        .remote_writes = remote_pixel * present_patches * dpu.array.pixels() * workload.remote_output_share};
}

constexpr double squared(double value) { return value * value; }

/// The streams that are read share their ports, so they hold each other up well before one is saturated.
double reading_cycles(const StageCycles& block) {
    return std::sqrt(squared(block.input_reads) + squared(block.weight_reads) + squared(block.read_latency));
}

/// Stages that are joined by short queues run at the pace of the slowest, and lose up to 9% more when two
/// are equally slow: the 8-norm.
double pipelined_cycles(double reading, double multiplying, double output) {
    const auto eighth_power = [](double value) { return squared(squared(squared(value))); };
    const double sum = eighth_power(reading) + eighth_power(multiplying) + eighth_power(output);
    return std::sqrt(std::sqrt(std::sqrt(sum)));
}

/// The last block's outputs have no later block to hide behind, so its shorter half comes on top. An
/// elementwise operation passes its outputs on word by word.
double unhidden_cycles(const StageCycles& last, int channels, const DpuWorkload& workload) {
    const int slices = is_elementwise(workload.operation) ? words_of(channels, workload.input_type) : 1;
    return std::min(std::max(reading_cycles(last), last.multiply), last.output()) / slices;
}

std::string_view bottleneck(const StageCycles& total, double fill_cycles, Permutation permutation) {
    struct Stage {
        double cycles;
        std::string_view name;
    };
    const bool transposed = permutation != Permutation::zxy && permutation != Permutation::zyx;
    const std::array<Stage, 8> stages{{{total.multiply, "MACs"},
                                       {total.input_reads, "input reads"},
                                       {total.weight_reads, "weight reads"},
                                       {total.read_latency, "read latency"},
                                       {total.post_process, "PPE"},
                                       {total.writes, transposed ? "transposed writes" : "output writes"},
                                       {total.remote_writes, "writes to other tiles"},
                                       {fill_cycles, "pipeline fill"}}};
    return std::ranges::max_element(stages, {}, &Stage::cycles)->name;
}

}  // namespace

DpuCost dpu_cost(const DpuWorkload& workload, const DpuParameters& dpu, const PpeParameters& ppe) {
    const DpuRates rates = dpu_rates(workload, dpu, ppe);
    const BlockGrid grid = block_grid(workload, dpu);
    const double setup_cycles = sums_channels(workload.operation) ? dpu.read.block_setup_cycles : 0;

    double steady_cycles = 0;
    StageCycles total;
    StageCycles block;
    for (const BlockRun& deep : grid.deep) {
        for (const BlockRun& down : grid.down) {
            for (const BlockRun& across : grid.across) {
                const double count = across.count * down.count * deep.count;
                if (count == 0) continue;
                block = block_stages(across, down, deep, workload, rates, dpu);
                steady_cycles += count * pipelined_cycles(reading_cycles(block) + setup_cycles,
                                                          block.multiply, block.output());
                total.add(block, count);
            }
        }
    }
    const double fill_and_drain_cycles =
        dpu.fill_cycles +
        dpu.exposed_drain_share * unhidden_cycles(block, channels_of(grid.deep.back(), dpu.array), workload);

    const std::int64_t taps = std::int64_t{workload.window.kernel_x} * workload.window.kernel_y;
    return {.cycles = steady_cycles + fill_and_drain_cycles,
            .drain_cycles = dpu.variant_overlap_share * fill_and_drain_cycles,
            .bound = bottleneck(total, dpu.fill_cycles, workload.permutation),
            .macs = has_weights(workload.operation) ? workload.output.volume() * taps * rates.depth : 0,
            .peak_macs_per_cycle = dpu.int8_macs * 8.0 / std::max(bits(workload.input_type), 8),
            .cmx_cycles = std::min(std::max(reading_cycles(total), total.writes), steady_cycles)};
}

}  // namespace vpu
