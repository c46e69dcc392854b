#include "sim/compiler/tiles/tasks.h"

#include <algorithm>

#include "models/dpu/dpu_timing.h"

namespace vpu::compiler {
namespace {

/// So that any task fits one of the buffers into which descriptors are fetched.
constexpr std::size_t most_variants = 16;

Box relative_to(Box box, const Box& held) {
    for (const Axis axis : all_axes) box.start.*axis -= held.start.*axis;
    return box;
}

/// Tiles that take the same pixels to the same addresses share a region.
std::vector<Halo> halos_of(const View& view, int tile, const Box& output) {
    std::vector<Halo> halos;
    const Box& own = view.held.at(tile);
    for (int other = 0; view.shared && other < max_tiles; ++other) {
        const Box& held = view.held.at(other);
        const Box common = intersection(output, held);
        if (other == tile || is_empty(common)) continue;
        const Box local = relative_to(common, own);
        const auto half = [](int value) { return static_cast<std::uint16_t>(value); };
        const auto shift = static_cast<std::int32_t>(view.offset_of(other, own.start) - view.offset);
        const Halo halo{.begin_x = half(local.start.x),
                        .begin_y = half(local.start.y),
                        .end_x = half(end_of(local, &Xyz::x) - 1),
                        .end_y = half(end_of(local, &Xyz::y) - 1),
                        .target_width = half(held.size.x),
                        .data_shift = shift,
                        .map_shift = view.sparse ? shift / view.element_bytes / 8 : 0};
        const auto fields = [](const Halo& h) {
            return std::tie(h.begin_x, h.begin_y, h.end_x, h.end_y, h.target_width, h.data_shift);
        };
        if (halos.empty() || fields(halos.back()) != fields(halo)) halos.push_back(halo);
        halos.back().tiles |= mask_of_tile(other);
    }
    return halos;
}

}  // namespace

bool DpuTaskWriter::has_weights_per_row() const {
    return has_computed_weights(dpu_) && target_.tensor(instruction_.inputs.at(1)).size.y > 1;
}

DpuTask DpuTaskWriter::one_variant(int tile, const Box& work, const Operands& operands,
                                   std::uint32_t table) const {
    const Tensor& input = target_.tensor(instruction_.inputs.front());
    const View& from = operands.inputs.front();
    const View& to = operands.outputs.front();
    const Box& held = from.held.at(tile);
    const Box read = input_box(target_, instruction_, 0, work),
              written = output_box(target_, instruction_, 0, work);
    const int channels = std::max(held.size.z, channel_group);

    DpuInvariant invariant{
        .operation = dpu_.operation,
        .window = dpu_.window,
        .input_size = {held.size.x, held.size.y, channels},
        .input_type = input.type,
        .input_offset = from.offset,
        .stored_channels = held.size.z,
        .weighted_channels = dpu_.operation == DpuOperation::convolution ? weights_.depth() : channels,
        .input_sparse = from.sparse,
        .input_map_offset = from.sparse ? from.map_offset() : 0,
        .weight_base = dpu_.weights.empty() ? 0 : table,
        .output_size = to.held.at(tile).size,
        .output_type = target_.tensor(instruction_.outputs.front()).type,
        .permutation = dpu_.permutation,
        .output_offset = to.offset,
        .output_swizzle = to.swizzled ? swizzle_key : 0,
        .output_sparse = to.sparse,
        .output_map_offset = to.sparse ? to.map_offset() : 0,
        .superdense = is_permuted(instruction_),
        .operand_base = from.offset};
    weights_.describe(invariant);
    invariant.uses_lookup_table = dpu_.post.curve.has_value();
    DpuVariant variant{.input = relative_to(read, held),
                       .output = relative_to(written, to.held.at(tile)),
                       .padding = padding_of(target_, instruction_, work),
                       .input_swizzle = from.swizzled ? swizzle_key : 0,
                       .weight_swizzle = operands.weights_swizzled ? swizzle_key : 0,
                       .uses_input_map = from.sparse,
                       .weight_offset = table,
                       .halos = halos_of(to, tile, written)};
    variant.input.size.z = std::max(read.size.z, channel_group);

    if (is_permuted(instruction_) && !is_scattered(target_, instruction_)) {
        invariant.output_size = turned(to.held.at(tile)).size;
        variant.output = turned(variant.output);
    }
    if (is_elementwise(dpu_.operation)) {
        // One box addresses both operands, which may hold different rows.
        invariant.operand_base = 0;
        invariant.input_offset = from.offset_of(tile, read.start);
        invariant.second_operand_offset = variant.weight_offset =
            operands.inputs.at(1).offset_of(tile, input_box(target_, instruction_, 1, work).start);
        variant.input.start = {};
        variant.weight_swizzle = variant.input_swizzle;
        variant.mode = MpeMode::cuboid_8x16;
    }
    return {.tile = tile, .invariant = invariant, .variants = {variant}};
}

double DpuTaskWriter::cycles_of(const DpuTask& task) const {
    double cycles = 0;
    for (const DpuVariant& variant : task.variants) {
        const double input_density = variant.uses_input_map ? target_.chip.assumed_density.activations : 1;
        const DpuWorkload workload = workload_of(task.invariant, variant, weights_.density(), input_density);
        cycles += dpu_cost(workload, target_.chip.dpu, target_.chip.ppe).cycles;
    }
    return cycles;
}

DpuTask DpuTaskWriter::cheapest(const DpuTask& plain) const {
    const bool convolution = dpu_.operation == DpuOperation::convolution;
    const bool channelwise = !convolution && !is_elementwise(dpu_.operation);
    DpuTask best = channelwise ? in_channel_variants(plain, 64) : plain;
    if (!target_.passes.runs(tile_pass::tune_variants)) return best;

    double least = cycles_of(best);
    const auto consider = [&](const DpuTask& task) {
        const double cycles = cycles_of(task);
        if (cycles < least) best = task;
        least = std::min(least, cycles);
    };
    const auto consider_shape = [&](DpuTask task) {
        if (!convolution) return consider(task);
        for (const MpeMode mode : {MpeMode::cuboid_16x16, MpeMode::cuboid_8x16, MpeMode::cuboid_4x16}) {
            for (DpuVariant& variant : task.variants) variant.mode = mode;
            consider(task);
        }
    };
    if (channelwise) {
        consider(in_channel_variants(plain, 32));
        return best;
    }
    consider_shape(plain);
    for (const int width : {4, 8, 16}) {
        if (const auto task = refolded(plain, width)) consider_shape(*task);
    }
    return best;
}

Task DpuTaskWriter::with_ranges(DpuTask dpu, const Box& work, const Operands& operands,
                                std::uint32_t table) const {
    Task task;
    const int tile = dpu.tile;
    for (std::size_t i = 0; i < operands.inputs.size(); ++i)
        operands.inputs[i].add_ranges(tile, input_box(target_, instruction_, i, work), task.reads);
    if (const std::uint64_t bytes = weights_.block_bytes(work.size.z); bytes > 0)
        task.reads.push_back({{Place::Space::cmx, 1 << tile, table}, bytes});

    if (dpu_.post.curve)
        task.reads.push_back(
            {{Place::Space::cmx, 1 << tile, Target::curve_offset(*dpu_.post.curve)}, most_curve_bytes});

    const View& to = operands.outputs.front();
    const Box written = output_box(target_, instruction_, 0, work);
    for (int other = 0; other < target_.tiles; ++other) {
        const Box common = is_scattered(target_, instruction_) ? to.held.at(other)
                                                               : intersection(written, to.held.at(other));
        if ((other == tile || to.shared) && !is_empty(common)) to.add_ranges(other, common, task.writes);
    }
    task.work = std::move(dpu);
    return task;
}

std::vector<Task> DpuTaskWriter::tasks(int tile, const Box& work, const Operands& operands) const {
    std::vector<Task> tasks;
    const int rows = has_weights_per_row() ? work.size.y : 1;
    for (int row = 0; row < rows; ++row) {
        const Box part = part_of(work, &Xyz::y, row, rows);
        const std::uint32_t table = operands.weights + row * weights_.block_bytes(work.size.z);
        const DpuTask whole = cheapest(one_variant(tile, part, operands, table));
        for (std::size_t first = 0; first < whole.variants.size(); first += most_variants) {
            const auto some = std::span(whole.variants)
                                  .subspan(first, std::min(most_variants, whole.variants.size() - first));
            tasks.push_back(
                with_ranges({tile, whole.invariant, {}, {some.begin(), some.end()}}, part, operands, table));
        }
    }
    return tasks;
}

double DpuTaskWriter::cycles(int tile, const Box& work, const Operands& operands) const {
    const int rows = has_weights_per_row() ? work.size.y : 1;
    return rows * cycles_of(cheapest(one_variant(tile, part_of(work, &Xyz::y, 0, rows), operands, 0)));
}

}  // namespace vpu::compiler
