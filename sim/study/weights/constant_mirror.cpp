#include "sim/study/weights/constant_mirror.h"

#include <algorithm>

#include "models/dpu_values/weight_reader.h"
#include "models/values/dma_values.h"

namespace vpu {

ConstantMirror::ConstantMirror(const Blob& blob, std::optional<WeightCodec> decompressor)
    : blob_(blob),
      decompressor_(decompressor),
      tiles_(blob.tiles, {std::vector<std::uint8_t>(blob.reach_bytes()),
                          std::vector<LayerIndex>(blob.reach_bytes() / grain_bytes, UINT32_MAX)}) {
    memories_.platform = blob.platform;
    memories_.read_ddr = [&blob](Address address, std::size_t size) {
        return blob.ddr.try_read(address, size);
    };
    for (Tile& tile : tiles_) memories_.tiles.emplace_back(tile.bytes);
}

void ConstantMirror::transfer(const TaskEvent& task, LayerIndex layer) {
    const DmaDescriptor& dma = *std::get<DmaWork>(task.work).descriptor;
    move_values(dma, blob_.ddr.read(task.origin, dma_descriptor_bytes(blob_.platform), "it"), memories_,
                decompressor_);
    const auto [first, end] = dma.destination.bounds();
    for (std::size_t tile = 0; tile < tiles_.size(); ++tile) {
        if ((dma.destination.at.tiles >> tile & 1) == 0) continue;
        LayerIndex* const owners = tiles_[tile].owners.data();
        std::fill(owners + first / grain_bytes, owners + divide_up<Address>(end, grain_bytes), layer);
    }
}

void ConstantMirror::count_zeros(const TaskEvent& task, LayerIndex layer, ZeroCount& count) const {
    const auto& work = std::get<DpuWork>(task.work);
    const auto is_constant = [&](std::uint32_t offset) {
        const std::vector<LayerIndex>& owners = tiles_.at(task.engine.unit).owners;
        const std::size_t grain = work.invariant->in_tile(offset) / grain_bytes;
        return grain < owners.size() && owners[grain] == layer;
    };
    if (!is_constant(work.variant->weight_offset)) return;

    const Bytes record = blob_.ddr.read(work.invariant_origin, dpu_invariant_bytes(blob_.platform), "it");
    const DpuJob job{memories_, task.engine.unit, *work.invariant, *work.variant,
                     decode_arithmetic(blob_.platform, record, *work.invariant)};
    const std::int64_t per_channel =
        std::int64_t{job.taps()} * (job.channelwise() ? 1 : job.task.weighted_channels);
    if (per_channel > std::int64_t{8} * job.task.window_bytes) refuse("its weights cannot fit in CMX");

    std::vector<std::uint8_t> spare;
    const Bytes table = read_weight_table(job, spare);
    const WeightReader<float> reader(job, table);
    ReadScratch<float> scratch;
    std::vector<float> weights(per_channel + 7);
    for (int channel = 0; channel < job.channels(); ++channel) {
        const WeightRow row = decode_weight_row(table.subspan(std::size_t{WeightRow::bytes} * channel));
        if (!is_constant(job.task.weight_base + row.weights_offset)) continue;
        reader.read(channel, weights.data(), scratch);
        count.zeros += std::count(weights.begin(), weights.begin() + per_channel, 0.0F);
        count.weights += per_channel;
    }
}

}  // namespace vpu
