#include "sim/compiler/tiles/tile_level.h"

#include <algorithm>
#include <catch2/catch.hpp>
#include <map>
#include <random>

#include "sim/compiler/tiles/post_processing.h"
#include "sim/compiler/tiles/transfers.h"
#include "sim/input/parameters.h"

using namespace vpu;
using namespace vpu::compiler;

namespace {

NpuParameters chip_with(int cmx_kib = 1536) {
    NpuParameters chip = load_parameters(Platform::npu4000, {});
    chip.cmx.size_kib = cmx_kib;
    return chip;
}

/// Padded 3x3 convolutions of `u8` tensors in which every `spacing`th weight is nonzero.
Network convolutions(int layers, int side, int channels, int spacing = 1) {
    Network network;
    for (int i = 0; i <= layers; ++i)
        network.tensors.push_back({.type = DataType::u8, .size = {side, side, channels}, .pitch = channels});
    network.tensors.front().home = Tensor::Home::input;
    network.tensors.back().home = Tensor::Home::output;
    network.inputs = {{.tensor = 0}};
    network.outputs = {{.tensor = layers}};
    for (int i = 0; i < layers; ++i) {
        DpuOperator dpu{
            .window = {3, 3, 1, 1}, .padding = {1, 1, 1, 1}, .channels = channels, .post = {.slope = 0}};
        std::vector<std::uint8_t> weights(std::size_t{9} * channels * channels);
        for (std::size_t k = 0; k < weights.size(); k += spacing) weights[k] = 1 + k % 3;
        dpu.weights = WeightBytes(std::move(weights));
        network.instructions.push_back({"conv" + std::to_string(i), "Conv", {i}, {i + 1}, dpu});
    }
    return network;
}

std::vector<DpuTask> dpu_tasks(const Program& program, std::string_view layer) {
    std::vector<DpuTask> tasks;
    for (const Task& task : program.tasks) {
        if (const auto* dpu = std::get_if<DpuTask>(&task.work); dpu != nullptr && task.layer == layer)
            tasks.push_back(*dpu);
    }
    return tasks;
}

std::uint64_t bytes_loaded(const Program& program, Place::Space space) {
    std::uint64_t bytes = 0;
    for (const Task& task : program.tasks) {
        const auto* dma = std::get_if<DmaTask>(&task.work);
        if (dma != nullptr && dma->source.space == space) bytes += dma->descriptor.source.bytes();
    }
    return bytes;
}

}  // namespace

TEST_CASE("a wide layer is split by height and writes one halo row to each neighbour") {
    const Program program = schedule_on_tiles(convolutions(3, 56, 32), chip_with(), 4, {});
    const std::vector<DpuTask> tasks = dpu_tasks(program, "conv1");
    REQUIRE(tasks.size() == 4);
    const DpuVariant& second = tasks[1].variants.front();
    CHECK(second.output == Box{{0, 1, 0}, {56, 14, 32}});
    CHECK(second.halos[0].tiles == 0b0001);
    CHECK(second.halos[0].begin_y == second.halos[0].end_y);
    CHECK(second.halos[0].data_shift == 13 * 56 * 32);
    CHECK(second.halos[1].tiles == 0b0100);
    CHECK(program.scratch_bytes == 0);
}

TEST_CASE("a deep layer is split by channels and broadcasts, and its weights are loaded once") {
    const Program program =
        schedule_on_tiles(convolutions(3, 7, 512), chip_with(), 4, {.disabled = {"swizzling"}});
    const DpuVariant first = dpu_tasks(program, "conv1").front().variants.front();
    CHECK(first.output.size.y == 7);
    CHECK(first.halos[0].tiles == 0b1110);
    CHECK(bytes_loaded(program, Place::Space::constants) == 3 * 512 * (9 * 512 + WeightRow::bytes));
}

TEST_CASE("every output is computed, and every buffer lies in CMX, on any chip") {
    const int tiles = GENERATE(1, 3, 6), cmx_kib = GENERATE(128, 300, 2048);
    const Program program = schedule_on_tiles(convolutions(3, 45, 96), chip_with(cmx_kib), tiles, {});
    std::int64_t computed = 0;
    for (const DpuTask& task : dpu_tasks(program, "conv2")) {
        for (const DpuVariant& variant : task.variants) computed += variant.output.size.volume();
    }
    CHECK(computed == 45 * 45 * 96);
    const auto fits = [&](const Range& range) {
        return range.place.space != Place::Space::cmx ||
               (range.place.index < 1 << tiles && range.place.offset >= cmx_first_byte &&
                range.place.offset + range.bytes <= std::uint64_t{1024} * cmx_kib);
    };
    CHECK(std::ranges::all_of(program.tasks, [&](const Task& task) {
        return std::ranges::all_of(task.reads, fits) && std::ranges::all_of(task.writes, fits);
    }));
}

TEST_CASE("a layer of which no piece fits is refused by name") {
    CHECK_THROWS_WITH(schedule_on_tiles(convolutions(1, 7, 512), chip_with(128), 4, {}),
                      Catch::Contains("layer 'conv0' needs at least") && Catch::Contains("has 32 KiB"));
}

TEST_CASE("prefetch loads the next layer's weights before this layer runs") {
    const auto loads_early = [](const PassChoice& passes) {
        const auto tasks = schedule_on_tiles(convolutions(2, 28, 32), chip_with(), 4, passes).tasks;
        return std::ranges::find(tasks, "conv1", &Task::layer) <
               std::ranges::find_if(
                   tasks, [](const Task& task) { return std::holds_alternative<DpuTask>(task.work); });
    };
    CHECK(loads_early({}));
    CHECK_FALSE(loads_early({.disabled = {"prefetch"}}));
}

TEST_CASE("vertical fusion keeps tensors that exceed CMX out of DDR") {
    const Network network = convolutions(2, 256, 32);
    NpuParameters chip = chip_with();
    chip.ddr.bandwidth_gb_s = 10;
    CHECK(schedule_on_tiles(network, chip, 1, {}).scratch_bytes == 0);
    CHECK(schedule_on_tiles(network, chip, 1, {.disabled = {"vertical-fusion"}}).scratch_bytes ==
          256 * 256 * 32);
}

TEST_CASE("sparsity and compression each shrink the weights") {
    const auto loaded = [](const PassChoice& passes) {
        return bytes_loaded(schedule_on_tiles(convolutions(1, 28, 128, 4), chip_with(), 1, passes),
                            Place::Space::constants);
    };
    const std::uint64_t dense = loaded({.disabled = {"weight-sparsity"}});
    CHECK(loaded({}) < dense / 2);
    CHECK(loaded({.disabled = {"weight-sparsity"}, .enabled = {"weight-compression"}}) < dense / 2);
}

TEST_CASE("a sparse activation is read with the map that was written") {
    const Program program =
        schedule_on_tiles(convolutions(2, 28, 32), chip_with(), 1, {.enabled = {"activation-sparsity"}});
    const DpuInvariant writer = dpu_tasks(program, "conv0").front().invariant,
                       reader = dpu_tasks(program, "conv1").front().invariant;
    CHECK((writer.output_sparse && reader.input_sparse && !reader.output_sparse));
    CHECK(writer.output_map_offset == reader.input_map_offset);
}

TEST_CASE("the PPE's bias comes before its scale") {
    Network network = convolutions(1, 4, 16);
    network.tensors[1].scale = 0.5;
    network.tensors[1].zero_point = 10;
    std::get<DpuOperator>(network.instructions[0].work).post = {.scale = {0.375}, .bias = {3}, .high = 6};
    const PpeProgram ppe = program_ppe({network, chip_with(), 1, {}}, network.instructions[0]);
    CHECK(ppe.channels[5].integer_bias == 8);
    CHECK(std::pair(ppe.channels[5].multiplier, ppe.channels[5].shift) == std::pair(3, 2));
    CHECK(std::pair(ppe.arithmetic.ppe.low, ppe.arithmetic.ppe.high) == std::pair(-10.0, 12.0));
}

TEST_CASE("a transposition between overlapping segments puts each element in every copy") {
    std::mt19937 random(GENERATE(range(1, 20)));
    const std::int64_t rows = 2 + random() % 9, columns = 2 + random() % 9, count = rows * columns;
    const auto two_tiles = [&](std::uint64_t offset) {
        const std::int64_t middle = 1 + random() % (count - 2);
        return Storage{1,
                       {{{Place::Space::cmx, 1, offset}, 0, middle + 1},
                        {{Place::Space::cmx, 2, offset}, middle, count}}};
    };
    const Storage from = two_tiles(0), to = two_tiles(1000);
    std::map<std::pair<int, std::uint64_t>, std::int64_t> memory;
    for (const auto& [place, first, end] : from.segments) {
        for (std::int64_t i = first; i < end; ++i) memory[{place.index, i - first}] = i;
    }

    const Network network;
    const NpuParameters chip = chip_with();
    const PassChoice passes;
    const Target target{network, chip, 2, passes};
    Transfers transfers(target);
    transfers.copy({0, 0, {{rows, columns, 1}, {columns, 1, rows}}}, from, to);
    for (const Task& task : transfers.take()) {
        const auto& dma = std::get<DmaTask>(task.work);
        const auto byte = [](const Place& place, const DmaStream& stream, std::uint64_t i) {
            return std::pair(place.index,
                             place.offset + stream.run_offset(i / stream.run_bytes) + i % stream.run_bytes);
        };
        for (std::uint64_t i = 0; i < dma.descriptor.source.bytes(); ++i)
            memory[byte(dma.destination, dma.descriptor.destination, i)] =
                memory.at(byte(dma.source, dma.descriptor.source, i));
    }
    for (const auto& [place, first, end] : to.segments) {
        for (std::int64_t i = first; i < end; ++i)
            REQUIRE(memory.at({place.index, 1000 + i - first}) == i % rows * columns + i / rows);
    }
}
