#pragma once

#include "models/dpu_values/input_box.h"
#include "models/dpu_values/weight_reader.h"

namespace vpu {

/// A thread's buffers for a panel.
template <typename Operand>
struct PanelScratch {
    ReadScratch<Operand> read;
    std::vector<Operand> rows, panel;
    std::vector<WordRun> runs;
};

/// Lays the weights of up to `panel_channels` output channels side by side, a slice of their words at a time.
/// A slice stays in the cache while it is used. Nothing is kept, so the weights are always what CMX holds.
template <typename Operand>
class WeightPanels {
public:
    WeightPanels(const DpuJob& job, const InputBox& box, const WeightReader<Operand>& weights)
        : kernels_(job.kernels->of<Operand>()),
          weights_(weights),
          rows_(box.window.kernel_y),
          row_operands_(box.window.kernel_x * box.depth),
          row_words_(divide_up(row_operands_, per_word)),
          words_(rows_ * row_words_),
          slice_words_(align_up(divide_up(words_, divide_up(words_, most_slice_words)), 8)),
          sparse_(job.task.weights_sparse),
          reads_stored_(!sparse_ && weights.format().has_coding() && row_operands_ % per_word == 0) {
        for (int word = 0; word < words_; word += runs_.back().words) {
            if (word % slice_words_ == 0) first_runs_.push_back(runs_.size());
            const int in_row = word % row_words_;
            runs_.push_back({word / row_words_ * box.row_pitch() + in_row * per_word, word % slice_words_,
                             std::min(row_words_ - in_row, slice_words_ - word % slice_words_)});
        }
        first_runs_.push_back(runs_.size());
    }

    /// Calls `visit(runs, panel)` with the operands of a window that a slice meets, and with its weights.
    template <typename Visitor>
    void for_each_slice(int first_channel, int channels, PanelScratch<Operand>& scratch,
                        const Visitor& visit) const {
        Operand* panel = aligned_room_for(scratch.panel, slice_words_ * per_word * panel_channels);
        if (!reads_stored_) decode_rows(first_channel, channels, scratch);
        for (int word = 0, slice = 0; word < words_; word += slice_words_, ++slice) {
            const int words = std::min(slice_words_, words_ - word);
            for (int first = 0; first < channels; first += channel_step) {
                if (reads_stored_) {
                    transpose_stored(first_channel + first, std::min(channel_step, channels - first), word,
                                     words, scratch.read.stored, panel + first * per_word);
                } else {
                    kernels_.transpose(&scratch.rows[(first * decoded_pitch_words() + word) * per_word],
                                       decoded_pitch_words(), words, panel + first * per_word);
                }
            }
            const auto runs =
                std::span(runs_).subspan(first_runs_[slice], first_runs_[slice + 1] - first_runs_[slice]);
            visit(sparse_ ? without_zero_words(runs, panel, channels, scratch.runs) : runs, panel);
        }
    }

private:
    static constexpr int per_word = operands_per_word<Operand>;
    static constexpr int most_slice_words = 512;

    /// Rows that are a power of two apart would push one another out of the cache.
    static int pitch_for(int words) { return align_up(words, 64) + 32; }
    [[nodiscard]] std::size_t decoded_pitch_words() const { return pitch_for(words_); }

    /// A compiler spreads a narrow or a grouped layer over wide kernels, whose channels then share their
    /// zeros.
    static std::span<const WordRun> without_zero_words(std::span<const WordRun> runs, const Operand* panel,
                                                       int channels, std::vector<WordRun>& kept) {
        static constexpr std::array<Operand, per_word * panel_channels> zeros{};
        kept.clear();
        for (const WordRun& run : runs) {
            bool continues = false;
            for (int i = 0; i < run.words; ++i) {
                const bool is_used = std::memcmp(panel + (run.first_word + i) * zeros.size(), zeros.data(),
                                                 channels * per_word * sizeof(Operand)) != 0;
                if (is_used && !continues) kept.push_back({run.offset + i * per_word, run.first_word + i});
                if (is_used) ++kept.back().words;
                continues = is_used;
            }
        }
        return kept;
    }

    void transpose_stored(int first_channel, int channels, int first_word, int words,
                          std::vector<std::uint8_t>& spare, Operand* panel) const {
        const OperandFormat<Operand>& format = weights_.format();
        const std::size_t first_byte = format.bytes(first_word * per_word),
                          bytes = format.bytes(words * per_word);
        const int pitch_bytes = 2 * pitch_for(words);
        std::uint8_t* rows = aligned_room_for(spare, pitch_bytes * channel_step);
        for (int i = 0; i < channels; ++i)
            weights_.copy_stored(first_channel + i, first_byte, bytes, rows + pitch_bytes * i);
        kernels_.transpose_stored(rows, pitch_bytes, words, format.coding(), panel);
    }

    void decode_rows(int first_channel, int channels, PanelScratch<Operand>& scratch) const {
        const int padded_row = row_words_ * per_word;
        Operand* to = room_for(scratch.rows, panel_channels * decoded_pitch_words() * per_word);
        for (int i = 0; i < channels; ++i, to += decoded_pitch_words() * per_word) {
            weights_.read(first_channel + i, to, scratch.read);
            // A window's row of odd length ends in half a word.
            for (int y = rows_ - 1; y >= 0 && padded_row != row_operands_; --y) {
                std::memmove(to + y * padded_row, to + y * row_operands_, row_operands_ * sizeof(Operand));
                to[y * padded_row + row_operands_] = 0;
            }
        }
    }

    const OperandKernels<Operand>& kernels_;
    const WeightReader<Operand>& weights_;
    int rows_, row_operands_, row_words_, words_, slice_words_;
    bool sparse_, reads_stored_;
    std::vector<WordRun> runs_;
    std::vector<std::size_t> first_runs_;  ///< of each slice, and the end
};

}  // namespace vpu
