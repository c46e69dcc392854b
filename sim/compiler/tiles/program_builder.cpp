#include "sim/compiler/tiles/program_builder.h"

#include <algorithm>

#include "models/codec/codec.h"

namespace vpu::compiler {
namespace {

constexpr std::uint64_t ddr_alignment = 64;
constexpr std::int64_t fill_pattern_bytes = 1024;
constexpr double worthwhile_compression = 0.95;

int port_number(const std::vector<Port>& ports, TensorId id) {
    return static_cast<int>(std::ranges::find(ports, id, &Port::tensor) - ports.begin());
}

}  // namespace

ProgramBuilder::ProgramBuilder(const Target& target, const Plan& plan)
    : target_(target),
      plan_(plan),
      program_{target.network.name, target.tiles, target.network.inputs, target.network.outputs},
      transfers_(target),
      storages_(plan.tensors.size()) {
    std::size_t bytes = 0;
    for (const InstructionPlan& instruction : plan.instructions) {
        if (instruction.is_band) continue;
        Box whole;
        for (const Box& box : instruction.work) whole = hull(whole, box);
        bytes += instruction.weights.block_bytes(whole.size.z);
    }
    program_.constants.reserve(bytes + bytes / 8);
}

Place ProgramBuilder::add_constant(Bytes bytes) {
    std::vector<std::uint8_t>& constants = program_.constants;
    const std::uint64_t offset = align_up<std::uint64_t>(constants.size(), ddr_alignment);
    constants.resize(offset);
    constants.insert(constants.end(), bytes.begin(), bytes.end());
    return {Place::Space::constants, 0, offset};
}

StoredWeights ProgramBuilder::add_weights(Bytes bytes, bool may_compress) {
    const auto codec = codec_named(target_.chip.dma.decompressor);
    if (may_compress && codec && target_.passes.runs(tile_pass::weight_compression)) {
        const std::vector<std::uint8_t> stream = compress(*codec, bytes);
        if (stream.size() <= worthwhile_compression * bytes.size())
            return {{add_constant(stream), stream.size()}, bytes.size()};
    }
    return {{add_constant(bytes), bytes.size()}, bytes.size()};
}

Place ProgramBuilder::place_in_ddr(TensorId id) {
    const Tensor& tensor = target_.tensor(id);
    if (tensor.home == Tensor::Home::input) return {Place::Space::input, port_number(program_.inputs, id)};
    if (tensor.home == Tensor::Home::output) return {Place::Space::output, port_number(program_.outputs, id)};
    if (tensor.home == Tensor::Home::constant) return add_constant(tensor.content);
    const Place place{Place::Space::scratch, 0, program_.scratch_bytes};
    program_.scratch_bytes += align_up<std::uint64_t>(tensor.bytes(), ddr_alignment);
    return place;
}

const Storage& ProgramBuilder::storage(TensorId id) {
    Storage& storage = storages_.at(id);
    if (!storage.segments.empty()) return storage;
    const Tensor& tensor = target_.tensor(id);
    if (const auto& view = plan_.tensors[id].resident) return storage = storage_of(*view, tensor);
    return storage = {element_bytes(tensor), {{place_in_ddr(id), 0, stored_box(tensor).size.volume()}}};
}

void ProgramBuilder::add_stage(const Instruction& owner, std::vector<Task> tasks) {
    if (tasks.empty()) return;
    for (Task& task : tasks) {
        task.layer = owner.layer;
        task.type = owner.type;
        task.stage = stages_;
        program_.tasks.push_back(std::move(task));
    }
    ++stages_;
}

void ProgramBuilder::fill_with_real_zeros(const Instruction& owner, TensorId id) {
    const Tensor& tensor = target_.tensor(id);
    Range all{storage(id).segments.front().place};
    for (const Storage::Segment& segment : storage(id).segments) {
        all.place.index |= segment.place.index;
        all.bytes = std::max<std::uint64_t>(all.bytes, (segment.end - segment.first) * element_bytes(tensor));
    }
    if (tensor.type != DataType::u8 || tensor.zero_point == 0) {
        transfers_.fill_with_zeros(all);
    } else {
        const std::vector<std::uint8_t> pattern(fill_pattern_bytes, tensor.zero_point);
        const Storage from = storage_at(add_constant(pattern), 1), to = storage_at(all.place, 1);
        const auto bytes = static_cast<std::int64_t>(all.bytes), rest = bytes % fill_pattern_bytes;
        transfers_.copy(
            {0, 0, {{bytes / fill_pattern_bytes, 0, fill_pattern_bytes}, {fill_pattern_bytes, 1, 1}}}, from,
            to);
        transfers_.copy({0, bytes - rest, {{rest, 1, 1}}}, from, to);
    }
    end_transfers(owner);
}

}  // namespace vpu::compiler
