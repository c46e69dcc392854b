#pragma once

#include <algorithm>
#include <limits>
#include <random>

#include "sim/compiler/ir/program.h"

// Programs whose tasks all work on whole slots of one size.
namespace vpu::test {

constexpr Xyz slot_shape{1, 128, 16};
constexpr std::uint32_t slot_bytes = 128 * 16 * 2;

inline compiler::Place cmx_slot(int tile_mask, int slot) {
    return {compiler::Place::Space::cmx, tile_mask,
            cmx_workspace_offset(Platform::npu4000) + std::uint64_t{slot_bytes} * slot};
}

inline compiler::Task copy_task(compiler::Place from, compiler::Place to, int port = 0) {
    const DmaDescriptor descriptor{.source = {.run_bytes = slot_bytes},
                                   .destination = {.run_bytes = slot_bytes}};
    return {"copy",
            "Copy",
            0,
            {{from, slot_bytes}},
            {{to, slot_bytes}},
            compiler::DmaTask{port, from, to, descriptor}};
}

inline compiler::Task add_task(int tile, int first, int second, int sum, int variants = 1) {
    const auto range = [&](int slot) { return compiler::Range{cmx_slot(1 << tile, slot), slot_bytes}; };
    const auto offset = [&](int slot) { return static_cast<std::uint32_t>(range(slot).place.offset); };
    constexpr double unlimited = std::numeric_limits<double>::infinity();
    compiler::DpuTask dpu{tile,
                          {.operation = DpuOperation::add,
                           .input_size = slot_shape,
                           .input_type = DataType::f16,
                           .input_offset = offset(first),
                           .weight_type = DataType::f16,
                           .output_size = slot_shape,
                           .output_type = DataType::f16,
                           .output_offset = offset(sum)},
                          {.ppe = {.low = -unlimited, .high = unlimited}}};
    const int rows = slot_shape.y / variants;
    for (int part = 0; part < variants; ++part) {
        const Box box{{0, part * rows, 0}, {slot_shape.x, rows, slot_shape.z}};
        dpu.variants.push_back({.input = box, .output = box, .weight_offset = offset(second)});
    }
    return {"sum", "Add", 0, {range(first), range(second)}, {range(sum)}, dpu};
}

inline compiler::Task kernel_task(int tile, int core, int input, int output) {
    const auto range = [&](int slot) { return compiler::Range{cmx_slot(1 << tile, slot), slot_bytes}; };
    const auto tensor = [&](int slot) {
        return ShaveTensor{
            {Memory::cmx, 0, range(slot).place.offset}, DataType::f16, 1, {slot_bytes / 2}, {16}, 0x1};
    };
    return {"gate",
            "Sigmoid",
            0,
            {range(input)},
            {range(output)},
            compiler::KernelTask{tile, core, "activation_sigmoid", {tensor(input), tensor(output)}}};
}

/// Every task is a stage of its own.
inline compiler::Program program_of(int tiles, std::vector<compiler::Task> tasks, int ddr_slots = 1) {
    for (int stage = 0; compiler::Task & task : tasks) task.stage = stage++;
    const std::vector<std::int64_t> shape{ddr_slots, slot_bytes / 2};
    return {"slots",
            tiles,
            {{"x", DataType::f16, shape}},
            {{"y", DataType::f16, shape}},
            std::vector<std::uint8_t>(std::size_t{slot_bytes} * ddr_slots, 1),
            std::uint64_t{slot_bytes} * ddr_slots,
            std::move(tasks)};
}

/// Few slots make many dependencies.
inline compiler::Program random_program(std::mt19937& random, int tiles, int task_count) {
    using Space = compiler::Place::Space;
    const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
    const int slots = 3 + below(30), dma_share = below(8), kernel_share = below(4);
    const auto in_ddr = [&](Space space) {
        return compiler::Place{space, 0, std::uint64_t{slot_bytes} * below(slots)};
    };

    std::vector<compiler::Task> tasks;
    while (std::ssize(tasks) < task_count) {
        const int tile = below(tiles), from = below(slots), to = (from + 2 + below(slots - 2)) % slots;
        if (below(8) < dma_share) {
            const Space source = std::array{Space::constants, Space::input, Space::scratch}.at(below(3));
            const compiler::Place multicast = cmx_slot(1 + below((1 << tiles) - 1), to);
            if (below(2) == 0) {
                tasks.push_back(copy_task(in_ddr(source), multicast, below(2)));
            } else {
                const compiler::Place back = in_ddr(below(2) == 0 ? Space::scratch : Space::output);
                tasks.push_back(
                    copy_task(cmx_slot(1 << tile, from), below(2) == 0 ? back : multicast, below(2)));
            }
        } else if (below(4) < kernel_share) {
            tasks.push_back(kernel_task(tile, below(2), from, to));
        } else {
            tasks.push_back(
                add_task(tile, from, (from + 1) % slots, to, below(40) == 0 ? 128 : 1 << below(4)));
        }
    }
    compiler::Program program = program_of(tiles, std::move(tasks), slots);
    for (auto first = program.tasks.begin(), task = first; task != program.tasks.end(); ++task) {
        const auto conflicts = [&](const compiler::Task& other) {
            return compiler::must_wait(*task, other, false);
        };
        if (below(6) == 0 || std::any_of(first, task, conflicts)) first = task;
        task->stage = first->stage;
    }
    return program;
}

}  // namespace vpu::test
