#include "sim/analysis/hazards/accesses.h"

namespace vpu::checking {

const std::vector<Access>& AccessReader::read(const TaskEvent& task) {
    accesses_.clear();
    const auto* dma = std::get_if<DmaWork>(&task.work);
    if (dma != nullptr) add_dma(*dma);
    if (const auto* dpu = std::get_if<DpuWork>(&task.work)) add_variant(*dpu, task.engine.unit);
    if (const auto* shave = std::get_if<ShaveWork>(&task.work)) add_kernel(*shave->call);

    const bool moves_data = dma != nullptr && dma->role == DmaRole::data;
    if (moves_data) {
        const Provenance::Pieces& source = sources_[task.origin] = provenance_.source_of(*dma->descriptor);
        const auto converted = source.empty() ? converted_.end() : converted_.find(source.front().label);
        if (converted != converted_.end()) stored_converted_[task.origin] = converted->second;
    }
    for (const Access& access : accesses_) {
        const Run span = access.bytes.span();
        if (access.writes && access.space != no_space && span.begin >= 0)
            provenance_.write(access.space, span.begin, span.end, access.label);
    }
    if (moves_data) provenance_.copy(*dma->descriptor, sources_[task.origin]);
    return accesses_;
}

std::optional<Provenance::Pieces> AccessReader::twin_differences(const TaskEvent& one,
                                                                 const TaskEvent& other) const {
    if (!sources_.contains(one.origin) || !sources_.contains(other.origin)) return std::nullopt;
    return provenance_.differences(*std::get<DmaWork>(one.work).descriptor, sources_.at(one.origin),
                                   *std::get<DmaWork>(other.work).descriptor, sources_.at(other.origin));
}

bool AccessReader::store_one_conversion(const TaskEvent& one, const TaskEvent& other) const {
    const auto tiles_of = [](const TaskEvent& task) {
        return std::get<DmaWork>(task.work).descriptor->source.at.tiles;
    };
    return stored_converted_.contains(one.origin) && stored_converted_.contains(other.origin) &&
           stored_converted_.at(one.origin) == stored_converted_.at(other.origin) &&
           tiles_of(one) != tiles_of(other);
}

void AccessReader::add(const Location& at, const Pattern& bytes, bool writes, const char* part) {
    for_each_space(at, [&](int space) { accesses_.push_back({space, bytes, writes, part}); });
}

void AccessReader::add_stream(const DmaStream& stream, bool writes) {
    for (const auto& [at, run_bytes, own_loops, is_wide] : leaps_of(blob_.platform, stream)) {
        std::array<Pattern::Loop, std::tuple_size_v<decltype(stream.loops)>> loops;
        for (std::size_t i = 0; i < loops.size(); ++i)
            loops.at(i) = {own_loops.at(i).count, own_loops.at(i).stride_bytes};
        add(at, Pattern(static_cast<std::int64_t>(at.offset), run_bytes, loops), writes,
            writes ? "destination" : "source");
    }
}

void AccessReader::add_dma(const DmaWork& work) {
    const DmaDescriptor& dma = *work.descriptor;
    if (work.role == DmaRole::sync) return;
    if (dma.codec != DmaCodec::none) ++gaps_["the true length of compressed transfers"];
    if (dma.gathers) {
        ++gaps_["the rows that gathering DMAs read"];
        const Location list = locate_indices(blob_.platform, dma);
        const auto bytes = static_cast<std::int64_t>(dma.source.loops[0].count * sizeof(std::int32_t));
        add(list, Pattern(static_cast<std::int64_t>(list.offset), bytes), false, "indices");
    } else if (!dma.fills) {
        add_stream(dma.source, false);
    }
    add_stream(dma.destination, true);
}

void AccessReader::add_kernel(const ShaveCall& call) {
    const std::vector<ShaveTensor>& tensors = call.arguments.tensors;
    if (call.kernel.empty() && tensors.size() > 2)
        ++gaps_["whether unknown kernels write more than their last tensor"];
    for (int i = 0; i < std::ssize(tensors); ++i) {
        const ShaveTensor& tensor = tensors[i];
        if (tensor.elements() == 0) continue;
        std::array<Pattern::Loop, ShaveTensor::max_rank> loops;
        for (int axis = 0; axis < tensor.rank; ++axis)
            loops.at(axis) = {tensor.sizes.at(axis), tensor.strides_bits.at(axis)};
        const auto bytes =
            Pattern::of_bits(static_cast<std::int64_t>(tensor.at.offset * 8), bits(tensor.type), loops);
        const bool writes = i >= std::ssize(tensors) - call.outputs;
        if (tensor.is_dynamic())
            add(tensor.sizes_at,
                Pattern(static_cast<std::int64_t>(tensor.sizes_at.offset), tensor.size_list().bytes()),
                writes, "sizes");
        if (bytes && bits(tensor.type) > 0) {
            add(tensor.at, *bytes, writes, writes ? "output" : "input");
        } else {
            ++gaps_["tensors whose rows are not whole bytes"];
        }
    }
}

}  // namespace vpu::checking
