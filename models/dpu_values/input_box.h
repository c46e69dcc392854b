#pragma once

#include <limits>

#include "models/dpu_values/operand_format.h"
#include "models/dpu_values/tile_view.h"

namespace vpu {

/// Where a pixel of the input is stored. Only the 3720 reads from a tile other than its own.
struct PixelPlace {
    int tile = 0;
    std::int64_t index = 0;
};

inline PixelPlace place_of_pixel(const DpuInvariant& task, int own_tile, int x, int y) {
    const std::int64_t index = std::int64_t{y} * task.input_size.x + x;
    if (task.first_tile_pixels == 0) return {own_tile, index};
    return index < task.first_tile_pixels ? PixelPlace{0, index}
                                          : PixelPlace{1, index - task.first_tile_pixels};
}

/// The operands under all of a variant's windows, as a dense [y][x][channel] array with the padding in
/// place. An elementwise operation's second operand follows the first.
struct InputBox {
    explicit InputBox(const DpuJob& job)
        : window(job.task.window),
          output_width(job.variant.output.size.x),
          width((output_width - 1) * window.stride_x + window.kernel_x),
          height((job.variant.output.size.y - 1) * window.stride_y + window.kernel_y),
          depth(job.channelwise() ? job.padded_channels() : job.task.weighted_channels) {}

    [[nodiscard]] std::size_t row_pitch() const { return std::size_t{1} * width * depth; }
    [[nodiscard]] std::size_t size() const { return row_pitch() * height; }
    [[nodiscard]] std::size_t window_step() const { return std::size_t{1} * window.stride_x * depth; }

    /// Where the window of an output pixel starts.
    [[nodiscard]] std::size_t window_of(int pixel) const {
        return row_pitch() * window.stride_y * (pixel / output_width) +
               window_step() * (pixel % output_width);
    }

    [[nodiscard]] std::size_t tap_offset(int tap) const {
        return row_pitch() * (tap / window.kernel_x) + std::size_t{1} * depth * (tap % window.kernel_x);
    }

    Window window;
    int output_width, width, height, depth;
};

/// Fills an `InputBox` from one tensor in CMX.
template <typename Operand>
class InputReader {
public:
    InputReader(const DpuJob& job, const InputBox& box, const OperandFormat<Operand>& format,
                std::uint32_t offset)
        : job_(job),
          box_(box),
          format_(format),
          offset_(offset),
          first_channel_(job.channelwise() ? job.variant.input.start.z : 0),
          channels_(std::clamp(job.task.stored_channels - first_channel_, 0, box.depth)) {}

    void read_row(int row, Operand* to, ReadScratch<Operand>& scratch) const {
        const Box& input = job_.variant.input;
        const int y = row - job_.variant.padding.top;
        const int left = std::min(job_.variant.padding.left, box_.width);
        const int pixels = y < 0 || y >= input.size.y ? 0 : std::min(input.size.x, box_.width - left);

        std::fill_n(to, left * box_.depth, padding());
        if (pixels > 0) read_pixels(input.start.y + y, pixels, to + left * box_.depth, scratch);
        std::fill(to + (left + pixels) * box_.depth, to + box_.row_pitch(), padding());
    }

private:
    [[nodiscard]] Operand padding() const {
        using Limits = std::numeric_limits<Operand>;
        if (job_.task.operation != DpuOperation::max_pool) return 0;
        return Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
    }

    [[nodiscard]] TileView view(int tile, std::string_view what) const {
        return {job_.memories, tile, job_.variant.input_swizzle, what};
    }

    void read_pixels(int y, int pixels, Operand* to, ReadScratch<Operand>& scratch) const {
        const int first_x = job_.variant.input.start.x;
        const PixelPlace first = place_of_pixel(job_.task, job_.tile, first_x, y);
        const bool dense = !job_.variant.uses_element_table && !job_.variant.uses_input_map;
        const std::int64_t pixel_bytes = format_.bytes(job_.task.stored_channels);

        if (dense && channels_ == box_.depth &&
            first.tile == place_of_pixel(job_.task, job_.tile, first_x + pixels - 1, y).tile) {
            const TileView memory = view(first.tile, "input");
            const std::int64_t start = offset_ + first.index * pixel_bytes + format_.bytes(first_channel_);
            const std::int64_t used_bytes = format_.bytes(channels_);
            if (used_bytes == pixel_bytes)
                return format_.decode(memory.read(start, pixels * pixel_bytes, scratch.stored).data(),
                                      pixels * channels_, to);
            std::uint8_t* row = room_for(scratch.stored, pixels * used_bytes);
            for (int x = 0; x < pixels; ++x)
                memory.copy(start + x * pixel_bytes, used_bytes, row + x * used_bytes);
            return format_.decode(row, pixels * channels_, to);
        }
        for (int x = 0; x < pixels; ++x, to += box_.depth) {
            const PixelPlace place = place_of_pixel(job_.task, job_.tile, first_x + x, y);
            if (dense) {
                read_dense(place.tile, offset_ + place.index * pixel_bytes + format_.bytes(first_channel_),
                           channels_, to, scratch);
            } else {
                read_elements(place, to, scratch);
            }
            std::fill(to + channels_, to + box_.depth, 0);
        }
    }

    void read_dense(int tile, std::int64_t offset, int count, Operand* to,
                    ReadScratch<Operand>& scratch) const {
        format_.decode(view(tile, "input").read(offset, format_.bytes(count), scratch.stored).data(), count,
                       to);
    }

    /// A pixel is one or more storage elements, each with its own address and its own packing.
    void read_elements(const PixelPlace& place, Operand* to, ReadScratch<Operand>& scratch) const {
        const int all = job_.task.input_size.z, size = job_.arithmetic.element_channels;
        for (int done = 0; done < channels_;) {
            const int element = (first_channel_ + done) / size, skipped = (first_channel_ + done) % size;
            const int count = std::min(size - skipped, channels_ - done);
            std::int64_t offset = format_.bytes(place.index * job_.task.stored_channels + element * size);
            int tile = place.tile;
            if (job_.variant.uses_element_table) {
                const std::int64_t entry = place.index * divide_up(all, size) + element;
                const StorageElement stored = decode_storage_element(
                    TileView(job_.memories, place.tile, 0, "storage-element table")
                        .read(job_.task.element_table_offset + entry * storage_element_bytes,
                              storage_element_bytes, scratch.map));
                offset = stored.offset;
                if (job_.task.first_tile_pixels != 0) tile = stored.tile;
            }
            offset += offset_;

            if (job_.variant.uses_input_map) {
                const Bytes map =
                    view(place.tile, "input map")
                        .read(job_.task.input_map_offset + (place.index * all + element * size) / 8,
                              (skipped + count) / 8, scratch.map);
                const Bytes wanted = map.subspan(skipped / 8);
                const std::size_t present = count_set_bits(wanted);
                offset += format_.bytes(count_set_bits(map.first(skipped / 8)));
                // An element without values may point anywhere.
                const Bytes values =
                    present == 0 ? Bytes()
                                 : view(tile, "input").read(offset, format_.bytes(present), scratch.stored);
                format_.decode_sparse(values.data(), present, wanted, to + done, scratch.packed);
            } else {
                read_dense(tile, offset + format_.bytes(skipped), count, to + done, scratch);
            }
            done += count;
        }
    }

    const DpuJob& job_;
    const InputBox& box_;
    OperandFormat<Operand> format_;
    std::uint32_t offset_;
    int first_channel_, channels_;
};

}  // namespace vpu
