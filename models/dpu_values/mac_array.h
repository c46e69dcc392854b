#pragma once

#include <optional>
#include <utility>

#include "models/dpu_values/input_box.h"
#include "models/dpu_values/ppe_values.h"
#include "models/dpu_values/reference_sums.h"
#include "models/dpu_values/weight_panel.h"
#include "models/values/thread_pool.h"

namespace vpu {

template <typename Operand>
struct MacScratch {
    struct alignas(64) OfThread {
        ReadScratch<Operand> read;
        PanelScratch<Operand> panel;
        std::vector<Operand> weights, rows;
        std::vector<SumOf<Operand>> sums;
        ValueCounts counts;
    };

    std::vector<Operand> input;
    std::vector<const Operand*> windows;
    std::vector<OfThread> threads;
};

/// Takes one variant from its operands in CMX through the PPE, as pieces that any thread may run.
template <typename Operand>
class MacArray {
public:
    /// `output` has room for [y][x][padded channels].
    MacArray(const DpuJob& job, Bytes weight_table, ThreadPool& pool, MacScratch<Operand>& scratch,
             std::uint8_t* output)
        : job_(job), box_(job), ppe_(job, weight_table), pool_(pool), scratch_(scratch), output_(output) {
        if (has_weights(job.task.operation)) weights_.emplace(job, weight_table);
        readers_.emplace_back(job, box_, OperandFormat<Operand>::of_input(job), job.task.input_offset);
        if (is_elementwise(job.task.operation))
            readers_.emplace_back(job, box_, OperandFormat<Operand>::of_weights(job),
                                  job.variant.weight_offset);
    }

    ValueCounts run() {
        scratch_.threads.resize(pool_.threads());
        for (Thread& thread : scratch_.threads) thread.counts = {};

        const DpuOperation operation = job_.task.operation;
        if (job_.kernels == nullptr || operation == DpuOperation::channel_sum) {
            run_reference();
        } else if (operation == DpuOperation::convolution) {
            run_convolution();
        } else {
            run_channelwise();
        }

        ValueCounts counts;
        for (const Thread& thread : scratch_.threads) counts += thread.counts;
        return counts;
    }

private:
    using Sum = SumOf<Operand>;
    using Thread = typename MacScratch<Operand>::OfThread;

    /// Calls `piece(index, thread)` in batches that are worth handing to another core.
    template <typename Piece>
    void spread(int count, std::size_t operands_each, const Piece& piece) {
        pool_.for_ranges(count, operands_each, [&](int first, int end, int thread) {
            for (int i = first; i < end; ++i) piece(i, scratch_.threads[thread]);
        });
    }

    void read_input() {
        input_ = aligned_room_for(scratch_.input, readers_.size() * box_.size());
        spread(box_.height * readers_.size(), box_.row_pitch(), [&](int row, Thread& thread) {
            readers_[row / box_.height].read_row(row % box_.height, input_ + row * box_.row_pitch(),
                                                 thread.read);
        });
    }

    /// One of each operand.
    const Operand* read_own_rows(int row, Thread& thread) const {
        Operand* rows = aligned_room_for(thread.rows, readers_.size() * box_.row_pitch());
        for (std::size_t i = 0; i < readers_.size(); ++i)
            readers_[i].read_row(row, rows + i * box_.row_pitch(), thread.read);
        return rows;
    }

    [[nodiscard]] const Operand* window_of(int pixel) const { return input_ + box_.window_of(pixel); }

    void drain(SumBlock<Sum> block, int first_pixel, Thread& thread) const {
        block.output_pitch = job_.padded_channels() * job_.output_bytes();
        block.output = output_ + first_pixel * block.output_pitch + block.first_channel * job_.output_bytes();
        thread.counts += ppe_.apply(block);
    }

    void run_reference() {
        read_input();
        const int channels = job_.channels();
        spread(
            divide_up(channels, channel_step), job_.pixels() * channel_step, [&](int group, Thread& thread) {
                const int first = group * channel_step, count = std::min(channel_step, channels - first);
                const std::size_t pitch = job_.weights_per_channel() + channel_step;
                Operand* weights = room_for(thread.weights, count * pitch);
                for (int i = 0; weights_ && i < count; ++i)
                    weights_->read(first + i, weights + i * pitch, thread.read);

                std::array<Sum, channel_step> sums{};
                for (int pixel = 0; pixel < job_.pixels(); ++pixel) {
                    for (int i = 0; i < count; ++i)
                        sums[i] = reference_sum(job_, box_, window_of(pixel), first + i, weights + i * pitch);
                    drain({sums.data(), 0, 1, first, count}, pixel, thread);
                }
            });
    }

    /// [tap][channel]. An operation on two tensors is a window of two taps.
    std::vector<Sum> channelwise_weights() {
        const std::size_t depth = box_.depth;
        if (job_.task.operation == DpuOperation::max_pool) return {};
        if (is_elementwise(job_.task.operation)) {
            const int sign = job_.task.operation == DpuOperation::subtract ? -1 : 1;
            std::vector<Sum> weights(depth,
                                     static_cast<Sum>(job_.operand_scale(job_.arithmetic.first_scale)));
            weights.resize(2 * depth,
                           sign * static_cast<Sum>(job_.operand_scale(job_.arithmetic.second_scale)));
            return weights;
        }
        std::vector<Sum> weights(job_.taps() * depth, 1);
        Thread& thread = scratch_.threads.front();
        Operand* own = room_for(thread.weights, job_.taps());
        for (int channel = 0; weights_ && channel < job_.channels(); ++channel) {
            weights_->read(channel, own, thread.read);
            for (int tap = 0; tap < job_.taps(); ++tap) weights[tap * depth + channel] = own[tap];
        }
        return weights;
    }

    void run_channelwise() {
        const std::vector<Sum> weights = channelwise_weights();
        // A row that only one row of the output needs is read just before its use, and stays in the cache.
        const bool reads_own_rows = box_.window.kernel_y == 1 && box_.window.stride_y == 1;
        if (!reads_own_rows) read_input();
        std::vector<std::size_t> taps(job_.taps());
        for (int tap = 0; tap < job_.taps(); ++tap) taps[tap] = box_.tap_offset(tap);
        if (is_elementwise(job_.task.operation)) taps = {0, reads_own_rows ? box_.row_pitch() : box_.size()};

        const int width = box_.output_width, depth = box_.depth;
        const int step = 1 + 2048 / depth;  // the sums stay in the first-level cache
        spread(job_.variant.output.size.y, taps.size() * width * depth, [&](int y, Thread& thread) {
            const Operand* row = reads_own_rows ? read_own_rows(y, thread) : window_of(y * width);
            Sum* sums = aligned_room_for(thread.sums, step * depth);
            for (int x = 0; x < width; x += step) {
                const int pixel = y * width + x, pixels = std::min(step, width - x);
                job_.kernels->template of<Operand>().channelwise(
                    {row + x * box_.window_step(), box_.window_step(), taps,
                     weights.empty() ? nullptr : weights.data(), pixels, depth,
                     job_.task.operation == DpuOperation::multiply},
                    sums);
                drain({sums, static_cast<std::size_t>(depth), pixels, 0, job_.channels()}, pixel, thread);
            }
        });
    }

    /// Of every pixel, and of the last again for those that a block has beyond it.
    const Operand* const* list_windows() const {
        std::vector<const Operand*>& windows = scratch_.windows;
        windows.clear();
        for (int first = 0; first < job_.pixels(); first += box_.output_width) {
            const Operand* row = window_of(first);
            for (int x = 0; x < box_.output_width; ++x) windows.push_back(row + x * box_.window_step());
        }
        windows.resize(windows.size() + block_pixels, windows.back());
        return windows.data();
    }

    /// Each part unpacks the weights again, so there are only as many as keep the threads busy and a part's
    /// operands in the cache.
    [[nodiscard]] int pixels_per_part(int panels) const {
        constexpr int least_pixels = 48, most_pixels = 256;
        const int pixels = job_.pixels(), threads = pool_.threads();
        int parts = divide_up(pixels, most_pixels);
        while (panels * parts % threads != 0 && panels * parts < 8 * threads &&
               pixels / (parts + 1) >= least_pixels)
            ++parts;
        return align_up(divide_up(pixels, parts), block_pixels);
    }

    void run_convolution() {
        read_input();
        const WeightPanels<Operand> panels(job_, box_, *weights_);
        const Operand* const* windows = list_windows();
        bool skips_zero_weights = false;
        if constexpr (std::is_same_v<Operand, float>)
            skips_zero_weights = job_.task.weights_sparse && !job_.kernels->all_finite(input_, box_.size());

        const int panel_count = divide_up(job_.channels(), panel_channels);
        const int part_pixels = pixels_per_part(panel_count), parts = divide_up(job_.pixels(), part_pixels);
        spread(parts * panel_count, std::size_t{1} * part_pixels * job_.weights_per_channel(),
               [&](int index, Thread& thread) {
                   const int first_pixel = index / panel_count * part_pixels,
                             first_channel = index % panel_count * panel_channels;
                   ConvolutionBlock<Operand> block{
                       .windows = windows + first_pixel,
                       .pixels = std::min(part_pixels, job_.pixels() - first_pixel),
                       .channels = std::min(panel_channels, job_.channels() - first_channel),
                       .skips_zero_weights = skips_zero_weights};
                   Sum* sums = aligned_room_for(thread.sums, (block.pixels + block_pixels) * panel_channels);
                   panels.for_each_slice(first_channel, block.channels, thread.panel,
                                         [&](std::span<const WordRun> runs, const Operand* panel) {
                                             block.runs = runs;
                                             block.panel = panel;
                                             job_.kernels->template of<Operand>().convolve(block, sums);
                                             block.continues_sums = true;
                                         });
                   drain({sums, panel_channels, block.pixels, first_channel, block.channels}, first_pixel,
                         thread);
               });
    }

    const DpuJob& job_;
    InputBox box_;
    PpeValues ppe_;
    std::optional<WeightReader<Operand>> weights_;
    std::vector<InputReader<Operand>> readers_;
    ThreadPool& pool_;
    MacScratch<Operand>& scratch_;
    Operand* input_ = nullptr;
    std::uint8_t* output_;
};

}  // namespace vpu
