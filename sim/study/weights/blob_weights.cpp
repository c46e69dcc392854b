#include <algorithm>
#include <set>

#include "models/support/error.h"
#include "models/values/dma_values.h"
#include "sim/study/weights/constant_mirror.h"
#include "sim/study/weights/layer_weights.h"

namespace vpu {
namespace {

/// What a transfer takes from DDR. One that is compressed counts as it expands.
WeightBuffer buffer_of(const Blob& blob, const TaskEvent& task, std::optional<WeightCodec> decompressor) {
    const DmaDescriptor dma = *std::get<DmaWork>(task.work).descriptor;
    const Address first = dma.source.bounds().first;
    const Bytes range = blob.ddr.read(first, dma.source.bounds().second - first, "a DMA's source");
    if (dma.codec == DmaCodec::decompress) {
        const Bytes record = blob.ddr.read(task.origin, dma_descriptor_bytes(blob.platform), "a DMA");
        return {dma.destination.bytes(), [dma, record, range, decompressor, platform = blob.platform] {
                    return expand_source(dma, record, range, platform, decompressor);
                }};
    }
    if (dma.source.bytes() >= range.size())
        return {range.size(), [range] { return std::vector(range.begin(), range.end()); }};
    return {dma.source.bytes(), [source = dma.source, range, first] {
                std::vector<std::uint8_t> bytes;
                for (std::uint64_t run = 0; bytes.size() < source.bytes(); ++run) {
                    const Bytes piece = range.subspan(source.run_offset(run) - first, source.run_bytes);
                    bytes.insert(bytes.end(), piece.begin(), piece.end());
                }
                return bytes;
            }};
}

class WeightCollector {
public:
    WeightCollector(const Blob& blob, const Analysis& analysis, std::optional<WeightCodec> decompressor)
        : blob_(blob), decompressor_(decompressor), mirror_(blob, decompressor) {
        for (const Layer& layer : analysis.layers)
            layers_.push_back({layer.name, layer.type, DataType::unknown, {}, {}});
    }

    void add_transfer(const TaskEvent& task, LayerIndex layer) {
        const DmaDescriptor& dma = *std::get<DmaWork>(task.work).descriptor;
        if (dma.destination.at.memory != Memory::cmx) return;
        mirror_.transfer(task, layer);
        if (dma.fills || dma.source.at.memory != Memory::ddr) return;
        if (sources_.emplace(dma.source.at.offset, dma.source.bytes()).second)
            layers_[layer].buffers.push_back(buffer_of(blob_, task, decompressor_));
    }

    void note_gather() { notices_.insert("Tables from which a DMA gathers rows are not counted."); }

    void add_variant(const TaskEvent& task, LayerIndex layer) {
        const auto& work = std::get<DpuWork>(task.work);
        if (!has_weights(work.invariant->operation)) return;
        if (layers_[layer].element == DataType::unknown)
            layers_[layer].element = stored_type(*work.invariant);
        if (!channels_.emplace(work.invariant_origin, work.variant->output.start.z).second) return;
        try {
            mirror_.count_zeros(task, layer, layers_[layer].count);
        } catch (const BadInput& error) {
            notices_.insert(fmt::format("The zeros of a DPU task were not counted: {}.", error.what()));
        }
    }

    NetworkWeights finish() {
        std::erase_if(layers_, [](const LayerWeights& layer) { return layer.buffers.empty(); });
        return {blob_.path, blob_.platform, std::move(layers_), {notices_.begin(), notices_.end()}};
    }

private:
    /// Palettised weights are stored as indices.
    static DataType stored_type(const DpuInvariant& invariant) {
        if (invariant.weight_bits >= bits(invariant.weight_type)) return invariant.weight_type;
        if (invariant.weight_bits == 1) return DataType::u1;
        return invariant.weight_bits == 2 ? DataType::u2 : DataType::u4;
    }

    const Blob& blob_;
    std::optional<WeightCodec> decompressor_;
    ConstantMirror mirror_;
    std::vector<LayerWeights> layers_;
    std::set<std::pair<Address, std::uint64_t>> sources_;  ///< by address and size
    std::set<std::pair<Address, int>> channels_;           ///< by invariant and first channel
    std::set<std::string> notices_;
};

NetworkWeights weights_of_blob(Blob& blob, const NpuParameters& parameters) {
    if (std::ranges::any_of(blob.inputs, &BlobTensor::holds_weights))
        refuse("{}: it is a weightless export; give the model, or export it with its weights", blob.path);
    const Result result = simulate_in_worker({{model_borrowing(blob), parameters}, {.iterations = 1}});
    const auto& [run, analysis, outputs, layers] = result.parts.front().npu.value();
    if (!run.stall.empty())
        refuse("{}: it stalls before all its weights are read; see vpu-sim check", blob.path);
    WeightCollector collector(blob, analysis, codec_named(parameters.dma.decompressor));
    for (std::size_t index = 0; index < run.timeline.tasks.size(); ++index) {
        const TaskEvent& task = run.timeline.tasks[index];
        const TaskLabel& label = analysis.labels[index];
        try {
            if (std::holds_alternative<DpuWork>(task.work)) collector.add_variant(task, label.layer);
            if (const auto* dma = std::get_if<DmaWork>(&task.work)) {
                if (dma->descriptor->gathers) {
                    collector.note_gather();
                } else if (label.purpose == Purpose::weights) {
                    collector.add_transfer(task, label.layer);
                }
            }
        } catch (const BadInput& error) {
            refuse("{}: {}: {}", blob.path, describe(task), error.what());
        }
    }
    return collector.finish();
}

}  // namespace

NetworkWeights weights_of(const Workload& workload) {
    if (workload.model.plan)
        refuse("{}: NPUW keeps its weights apart from its blobs; 'inspect' gives their size",
               workload.path());
    NetworkWeights all{workload.path(), static_cast<Platform>(workload.devices().front().chip.platform)};
    std::set<const Blob*> weighed;
    std::set<std::string> names;
    for (const auto& [blob, chip, part, device] : workload.blobs()) {
        if (!weighed.insert(&blob).second) continue;
        if (names.empty()) all.platform = blob.platform;
        if (blob.platform != all.platform)
            refuse("{}: its blobs are for several platforms, whose codecs differ; give one of them",
                   all.path);
        NetworkWeights own = weights_of_blob(blob, chip);
        for (LayerWeights& layer : own.layers) {
            while (!names.insert(layer.name).second) layer.name += fmt::format(" ({})", blob.path);
            all.layers.push_back(std::move(layer));
        }
        for (const std::string& notice : own.notices) note_once(all.notices, notice);
    }
    return all;
}

}  // namespace vpu
