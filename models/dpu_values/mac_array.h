#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "models/dpu_values/input_box.h"
#include "models/dpu_values/ppe_values.h"
#include "models/dpu_values/reference_sums.h"
#include "models/dpu_values/weight_reader.h"
#include "models/values/thread_pool.h"

namespace vpu {

template <typename Operand>
struct MacScratch {
    struct alignas(64) OfThread {
        ReadScratch<Operand> read;
        std::vector<Operand> weights, panel;
        std::vector<SumOf<Operand>> sums;
        int packed_panel = -1;
        ValueCounts counts;
    };

    std::vector<Operand> input;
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
    }

    ValueCounts run() {
        scratch_.threads.resize(pool_.threads());
        for (Thread& thread : scratch_.threads) {
            thread.counts = {};
            thread.packed_panel = -1;
        }
        read_input();

        const DpuOperation operation = job_.task.operation;
        if (job_.kernels == nullptr || operation == DpuOperation::multiply ||
            operation == DpuOperation::channel_sum) {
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
    static constexpr int per_word = 4 / sizeof(Operand);

    /// Calls `piece(index, thread)` in batches that are worth handing to another core.
    template <typename Piece>
    void spread(int count, std::size_t operands_each, const Piece& piece) {
        const int batch = static_cast<int>(1 + 16384 / (operands_each + 1));
        pool_.for_each(divide_up(count, batch), [&](std::size_t index, int thread) {
            const int first = static_cast<int>(index) * batch;
            for (int i = first; i < std::min(first + batch, count); ++i) piece(i, scratch_.threads[thread]);
        });
    }

    void read_input() {
        std::vector<InputReader<Operand>> readers;
        readers.emplace_back(job_, box_, OperandFormat<Operand>::of_input(job_), job_.task.input_offset);
        if (is_elementwise(job_.task.operation))
            readers.emplace_back(job_, box_, OperandFormat<Operand>::of_weights(job_),
                                 job_.variant.weight_offset);

        Operand* input = room_for(scratch_.input, readers.size() * box_.size());
        spread(box_.height * readers.size(), box_.row_pitch(), [&](int row, Thread& thread) {
            readers[row / box_.height].read_row(row % box_.height, input + row * box_.row_pitch(),
                                                thread.read);
        });
    }

    [[nodiscard]] const Operand* window_of(int pixel) const { return &scratch_.input[box_.window_of(pixel)]; }

    void drain(SumBlock<Sum> block, int first_pixel, Thread& thread) const {
        block.output_pitch = job_.padded_channels() * job_.output_bytes();
        block.output = output_ + first_pixel * block.output_pitch + block.first_channel * job_.output_bytes();
        thread.counts += ppe_.apply(block);
    }

    void run_reference() {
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

    /// [tap][channel]. A sum or difference of two tensors is a window of two taps.
    std::vector<Sum> channelwise_weights() {
        const std::size_t depth = box_.depth;
        if (job_.task.operation == DpuOperation::max_pool) return {};
        if (is_elementwise(job_.task.operation)) {
            const int sign = job_.task.operation == DpuOperation::add ? 1 : -1;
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
        std::vector<std::size_t> taps(job_.taps());
        for (int tap = 0; tap < job_.taps(); ++tap) taps[tap] = box_.tap_offset(tap);
        if (is_elementwise(job_.task.operation)) taps = {0, box_.size()};

        const int width = box_.output_width, depth = box_.depth;
        const int step = 1 + 2048 / depth;  // the sums stay in the first-level cache
        spread(job_.variant.output.size.y, taps.size() * width * depth, [&](int y, Thread& thread) {
            Sum* sums = room_for(thread.sums, step * depth);
            for (int x = 0; x < width; x += step) {
                const int pixel = y * width + x, pixels = std::min(step, width - x);
                job_.kernels->template of<Operand>().channelwise(
                    {window_of(pixel), box_.window_step(), taps, weights.empty() ? nullptr : weights.data(),
                     pixels, depth},
                    sums);
                drain({sums, static_cast<std::size_t>(depth), pixels, 0, job_.channels()}, pixel, thread);
            }
        });
    }

    /// Lays the weights of up to `panel_channels` output channels side by side.
    const Operand* pack_panel(int panel, const ConvolutionBlock<Operand>& block, Thread& thread) const {
        const int words = align_up(block.rows * block.row_words, 4);
        void* start = room_for(thread.panel, (words + 1) * per_word * panel_channels);
        std::size_t space = thread.panel.size() * sizeof(Operand);
        auto* packed = static_cast<Operand*>(std::align(64, 1, start, space));
        if (std::exchange(thread.packed_panel, panel) == panel) return packed;

        const int pitch_words = words + channel_step;
        const int row = job_.task.window.kernel_x * box_.depth, padded_row = block.row_words * per_word;
        Operand* rows = room_for(thread.weights, channel_step * pitch_words * per_word);
        for (int first = 0; first < block.channels; first += channel_step) {
            for (int i = 0; i < std::min(channel_step, block.channels - first); ++i) {
                Operand* to = rows + i * pitch_words * per_word;
                weights_->read(panel * panel_channels + first + i, to, thread.read);
                // A window's row of odd length ends in half a word.
                for (int y = block.rows - 1; y >= 0 && padded_row != row; --y) {
                    std::memmove(to + y * padded_row, to + y * row, row * sizeof(Operand));
                    to[y * padded_row + row] = 0;
                }
            }
            job_.kernels->template of<Operand>().transpose(rows, pitch_words, words,
                                                           packed + first * per_word);
        }
        return packed;
    }

    void run_convolution() {
        ConvolutionBlock<Operand> shape{.rows = box_.window.kernel_y,
                                        .row_words = divide_up(box_.window.kernel_x * box_.depth, per_word),
                                        .row_pitch = box_.row_pitch()};
        if constexpr (std::is_same_v<Operand, float>) {
            shape.skips_zero_weights =
                job_.task.weights_sparse && !job_.kernels->all_finite(scratch_.input.data(), box_.size());
        }

        // Pixels are split only when there are too few panels, since each thread then packs the same weights.
        const int pixels = job_.pixels(), panels = divide_up(job_.channels(), panel_channels);
        const int parts = divide_up(4 * pool_.threads(), panels);
        const int part_pixels = align_up(std::max(divide_up(pixels, parts), 64), block_pixels);
        const int used_parts = divide_up(pixels, part_pixels);
        const std::size_t work = std::size_t{1} * std::min(pixels, part_pixels) * job_.weights_per_channel();

        spread(panels * used_parts, work, [&](int index, Thread& thread) {
            const int panel = index / used_parts, first_pixel = index % used_parts * part_pixels;
            ConvolutionBlock<Operand> block = shape;
            block.channels = std::min(panel_channels, job_.channels() - panel * panel_channels);
            block.panel = pack_panel(panel, block, thread);

            std::array<Sum, block_pixels * panel_channels> sums{};
            const int end = std::min(first_pixel + part_pixels, pixels);
            for (int pixel = first_pixel; pixel < end; pixel += block_pixels) {
                for (int i = 0; i < block_pixels; ++i)
                    block.windows[i] = window_of(std::min(pixel + i, end - 1));
                job_.kernels->template of<Operand>().convolve(block, sums.data());
                drain({sums.data(), panel_channels, std::min(block_pixels, end - pixel),
                       panel * panel_channels, block.channels},
                      pixel, thread);
            }
        });
    }

    const DpuJob& job_;
    InputBox box_;
    PpeValues ppe_;
    std::optional<WeightReader<Operand>> weights_;
    ThreadPool& pool_;
    MacScratch<Operand>& scratch_;
    std::uint8_t* output_;
};

}  // namespace vpu
