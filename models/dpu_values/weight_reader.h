#pragma once

#include "models/dpu_values/operand_format.h"
#include "models/dpu_values/tile_view.h"

namespace vpu {

/// The variant's rows of the weight table, one for each of its output channels.
inline Bytes read_weight_table(const DpuJob& job, std::vector<std::uint8_t>& spare) {
    const DpuVariant& variant = job.variant;
    return TileView(job.memories, job.tile, variant.weight_swizzle, "weight table")
        .read(is_elementwise(job.task.operation) ? variant.scale_table_offset : variant.weight_offset,
              job.channels() * WeightRow::bytes, spare);
}

template <typename Operand>
class WeightReader {
public:
    WeightReader(const DpuJob& job, Bytes table)
        : job_(job),
          table_(table),
          format_(OperandFormat<Operand>::of_weights(job)),
          memory_(job.memories, job.tile, job.variant.weight_swizzle, "weights") {}

    /// Writes a channel's weights as [ky][kx][input channel]. `to` needs room for seven more.
    void read(int channel, Operand* to, ReadScratch<Operand>& scratch) const {
        const WeightRow row = row_of(channel);
        const std::size_t count = job_.weights_per_channel();
        if (!job_.task.weights_sparse)
            return format_.decode(at(row.weights_offset, format_.bytes(count), scratch.stored).data(), count,
                                  to);

        const Bytes map = at(row.map_offset, divide_up<std::size_t>(count, 8), scratch.map);
        const std::size_t present = count_set_bits(map);
        const Bytes values = at(row.weights_offset, format_.bytes(present), scratch.stored);
        format_.decode_sparse(values.data(), present, map, to, scratch.packed);
    }

    [[nodiscard]] const OperandFormat<Operand>& format() const { return format_; }

    /// Copies some of a channel's dense weights as they are stored.
    void copy_stored(int channel, std::size_t first_byte, std::size_t size, std::uint8_t* to) const {
        const std::uint32_t offset = in_tile(row_of(channel).weights_offset);
        memory_.require_inside(offset, format_.bytes(job_.weights_per_channel()));
        memory_.copy(offset + first_byte, size, to);
    }

private:
    [[nodiscard]] WeightRow row_of(int channel) const {
        return decode_weight_row(table_.subspan(channel * WeightRow::bytes, WeightRow::bytes));
    }

    [[nodiscard]] std::uint32_t in_tile(std::uint32_t offset) const {
        return job_.task.in_tile(job_.task.weight_base + offset);
    }

    Bytes at(std::uint32_t offset, std::size_t size, std::vector<std::uint8_t>& spare) const {
        return memory_.read(in_tile(offset), size, spare);
    }

    const DpuJob& job_;
    Bytes table_;
    OperandFormat<Operand> format_;
    TileView memory_;
};

}  // namespace vpu
