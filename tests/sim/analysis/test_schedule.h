#pragma once

#include <algorithm>
#include <deque>
#include <stdexcept>

#include "sim/analysis/analysis.h"

namespace vpu {

/// Builds a blob and its timeline by hand. Each task takes 1 us and is released by the one before it.
/// Tensors have 8-bit elements, and the input and output are called `image` and `scores`.
class TestSchedule {
public:
    static constexpr Picoseconds device_start = from_us(100);
    static constexpr std::uint32_t buffer_bytes = 0x10000;

    TestSchedule() {
        blob.path = "test.blob";
        blob.tiles = 2;
        blob.inputs.push_back(
            {.name = "image", .address = blob.ddr.place_zeroed("in", buffer_bytes), .bytes = buffer_bytes});
        blob.outputs.push_back(
            {.name = "scores", .address = blob.ddr.place_zeroed("out", buffer_bytes), .bytes = buffer_bytes});
        scratch_ = blob.ddr.place_zeroed("scratch", buffer_bytes);
        run.chip = {.name = "test chip",
                    .validation = "nothing",
                    .engines = {{EngineKind::dpu, 0}, {EngineKind::dpu, 1}},
                    .tiles = 2};
        run.timeline.inference.device_start = run.timeline.inference.device_end = device_start;
        add({}, FirmwareWork{});
    }

    /// The nth buffer of a tile's CMX.
    static Location cmx(std::uint32_t buffer, int tile = 0) {
        return {Memory::cmx, static_cast<std::uint8_t>(1 << tile), buffer * buffer_bytes};
    }
    [[nodiscard]] Location input() const { return {Memory::ddr, 0, blob.inputs[0].address}; }
    [[nodiscard]] Location output() const { return {Memory::ddr, 0, blob.outputs[0].address}; }
    [[nodiscard]] Location scratch() const { return {Memory::ddr, 0, scratch_}; }

    TaskEvent& add(Engine engine, decltype(TaskEvent::work) work, std::string_view bound = "") {
        InferenceEvent& inference = run.timeline.inference;
        const Picoseconds start = inference.device_end;
        const TaskId before = inference.last_task++;
        inference.completed = inference.device_end += from_us(1);
        return run.timeline.tasks.emplace_back(TaskEvent{.id = inference.last_task,
                                                         .engine = engine,
                                                         .origin = inference.last_task,
                                                         .start = start,
                                                         .end = inference.device_end,
                                                         .busy = from_us(1),
                                                         .release = {.time = start, .by = before},
                                                         .bound = bound,
                                                         .work = std::move(work)});
    }

    DmaWork& copy(Location from, Location to, std::uint32_t bytes) {
        const DmaWork work{.descriptor = DmaDescriptor{.source = {from, bytes}, .destination = {to, bytes}}};
        return std::get<DmaWork>(add({EngineKind::dma}, work, "DDR bandwidth").work);
    }

    /// Loads a new weight table, and then its weights, into a buffer of the tiles in `to`.
    void load_weights(Location to, int channels) {
        const std::uint32_t table_bytes = channels * WeightRow::bytes;
        std::vector<std::uint8_t>& bytes = constants_.emplace_back(table_bytes + channels);
        for (int channel = 0; channel < channels; ++channel) {
            const auto offset = static_cast<std::uint32_t>(to.offset + table_bytes + channel);
            std::ranges::copy(std::bit_cast<std::array<std::uint8_t, 4>>(offset),
                              &bytes[channel * WeightRow::bytes]);
        }
        const Address address = blob.ddr.place("weights", bytes);
        copy({Memory::ddr, 0, address}, to, table_bytes);
        copy({Memory::ddr, 0, address + table_bytes}, {to.memory, to.tiles, to.offset + table_bytes},
             channels);
    }

    /// A task of one variant, which reads all of `in` and writes all of `out`.
    DpuWork& dpu(DpuOperation operation, Location from, Xyz in, Location second, Location to, Xyz out) {
        DpuWork work{.invariant = DpuInvariant{.operation = operation,
                                               .input_size = in,
                                               .input_type = DataType::u8,
                                               .input_offset = static_cast<std::uint32_t>(from.offset),
                                               .stored_channels = in.z,
                                               .weighted_channels = in.z,
                                               .output_size = out,
                                               .output_type = DataType::u8,
                                               .output_offset = static_cast<std::uint32_t>(to.offset)},
                     .variant = DpuVariant{.input = {.size = in},
                                           .output = {.size = out},
                                           .weight_offset = static_cast<std::uint32_t>(second.offset)},
                     .invariant_origin = run.timeline.tasks.size(),
                     .effort = DpuEffort{.macs = 500, .peak_macs_per_us = 1000}};
        const Engine engine{EngineKind::dpu, static_cast<std::uint8_t>(from.first_tile())};
        return std::get<DpuWork>(add(engine, work, "MACs").work);
    }

    DpuWork& conv(Location from, Xyz in, Location weights, Location to, int channels) {
        return dpu(DpuOperation::convolution, from, in, weights, to, {in.x, in.y, channels});
    }

    ShaveWork& kernel(std::string kernel, Location from, Location to, int elements) {
        const auto tensor = [&](Location at) {
            return ShaveTensor{
                .at = at, .type = DataType::u8, .rank = 1, .sizes = {elements}, .strides_bits = {8}};
        };
        const ShaveCall call{.arguments = {.tensors = {tensor(from), tensor(to)}},
                             .kernel = std::move(kernel)};
        const ShaveWork work{.invocation = ShaveInvocation{.profiled = true},
                             .call = std::make_shared<ShaveCall>(call)};
        return std::get<ShaveWork>(add({EngineKind::shave}, work).work);
    }

    /// Input, `layers` convolutions of 16 channels at 4x4, and output.
    void add_chain(int layers) {
        copy(input(), cmx(0), 256);
        for (int layer = 0; layer < layers; ++layer) {
            load_weights(cmx(2), 16);
            conv(cmx(layer % 2), {4, 4, 16}, cmx(2), cmx(1 - layer % 2), 16);
        }
        copy(cmx(layers % 2), output(), 256);
    }

    [[nodiscard]] Analysis analysis() const { return analyse(blob, run); }

    Blob blob;
    RunResult run;

private:
    Address scratch_ = 0;
    std::deque<std::vector<std::uint8_t>> constants_;
};

using Names = std::vector<std::string>;

inline Names names_of(const Analysis& analysis) {
    Names names;
    for (const Layer& layer : analysis.layers) names.push_back(layer.name);
    return names;
}

inline Layer layer_named(const Analysis& analysis, const std::string& name) {
    const auto found = std::ranges::find(analysis.layers, name, &Layer::name);
    if (found == analysis.layers.end()) throw std::out_of_range("there is no row " + name);
    return *found;
}

}  // namespace vpu
