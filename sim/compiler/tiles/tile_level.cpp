#include "sim/compiler/tiles/tile_level.h"

#include "models/support/error.h"
#include "sim/compiler/tiles/groups.h"
#include "sim/compiler/tiles/loop_nest.h"
#include "sim/compiler/tiles/round_writer.h"
#include "sim/compiler/tiles/streaming.h"

namespace vpu::compiler {
namespace {

void place_tensors(const Target& target, Plan& plan) {
    choose_splits(target, plan);
    if (target.passes.runs(tile_pass::keep_in_cmx) && target.passes.runs(tile_pass::activation_sparsity))
        choose_sparse_activations(target, plan);
    allocate_cmx(target, plan);
}

void write_move(const Target& target, const Plan& plan, std::size_t index, ProgramBuilder& builder) {
    const Instruction& instruction = target.network.instructions[index];
    const TensorId source = instruction.inputs.front(), destination = instruction.outputs.front();
    const Move& move = std::get<Move>(instruction.work);
    const Storage &from = builder.storage(source), &to = builder.storage(destination);
    const int bands = plan.instructions[index].bands;
    for (int band = 0; band < bands; ++band) {
        if (bands == 1) {
            builder.transfers().copy(move, from, to);
        } else if (plan.tensors[destination].resident) {
            builder.transfers().copy(move, from, band_of(to, target.tensor(destination), band, bands));
        } else {
            for (const Storage::Segment& segment :
                 band_of(from, target.tensor(source), band, bands).segments) {
                for (const Move& part : parts_within(move, source_side, segment.first, segment.end))
                    builder.transfers().copy(part, {from.element_bytes, {segment}}, to);
            }
        }
        builder.end_transfers(instruction);
    }
}

/// The indices go to the first tile, as many at a time as there is room for.
void write_lookup(const Target& target, std::size_t index, ProgramBuilder& builder, StagingPool& pool) {
    constexpr std::int64_t index_bytes = sizeof(std::int64_t), most_bytes = 8 * cmx_block_bytes;
    const Instruction& instruction = target.network.instructions[index];
    const Tensor& table = target.tensor(instruction.inputs[0]);
    const Range entries{builder.storage(instruction.inputs[0]).segments.front().place,
                        static_cast<std::uint64_t>(table.bytes())};
    const std::int64_t count = target.tensor(instruction.inputs[1]).size.volume();
    const std::int64_t bytes = std::min(most_bytes, pool.largest_gap().bytes),
                       entry_bytes = std::int64_t{table.pitch} * element_bytes(table);
    for (std::int64_t first = 0; first < count; first += bytes / index_bytes) {
        const std::int64_t end = std::min(first + bytes / index_bytes, count);
        const Place list{Place::Space::cmx, 1, pool.take(bytes).value()};
        builder.transfers().copy({first, 0, {{end - first, 1, 1}}}, builder.storage(instruction.inputs[1]),
                                 storage_at(list, index_bytes));
        builder.end_transfers(instruction);
        for (const Storage::Segment& segment : builder.storage(instruction.outputs[0]).segments) {
            const std::int64_t from = std::max(first, segment.first / table.pitch),
                               to = std::min(end, segment.end / table.pitch);
            if (from >= to) continue;
            Range part{list, static_cast<std::uint64_t>((to - from) * index_bytes)};
            part.place.offset += (from - first) * index_bytes;
            Place destination = segment.place;
            destination.offset += (from - segment.first / table.pitch) * entry_bytes;
            builder.transfers().look_up(part, entries, entry_bytes, destination);
        }
        builder.end_transfers(instruction);
        pool.release(list.offset, bytes, builder.stages());
    }
}

void write_shared_call(const Target& target, const Instruction& instruction, ProgramBuilder& builder) {
    std::vector<Place> homes;
    for (const auto* ids : {&instruction.inputs, &instruction.outputs}) {
        for (const TensorId id : *ids) homes.push_back(builder.storage(id).segments.front().place);
    }
    builder.add_stage(instruction, shared_call_tasks(target, instruction, homes));
}

Program write_program(const Target& target, const Plan& plan) {
    ProgramBuilder builder(target, plan);
    StagingPool pool(target);
    std::set<int> curves;  // that are loaded

    std::vector<std::vector<TensorId>> born(plan.instructions.size()), dying(plan.instructions.size());
    for (TensorId id = 0; id < std::ssize(plan.tensors); ++id) {
        if (plan.tensors[id].first < 0) continue;
        born[plan.tensors[id].first].push_back(id);
        dying[plan.tensors[id].last].push_back(id);
    }

    for (std::size_t index = 0; index < plan.instructions.size(); ++index) {
        const Instruction& instruction = target.network.instructions[index];
        for (const TensorId id : born[index]) {
            if (const auto& view = plan.tensors[id].resident) pool.occupy(view->offset, view->bytes());
            if (target.tensor(id).starts_filled) builder.fill_with_real_zeros(instruction, id);
        }
        if (const DpuOperator* dpu = dpu_of(instruction);
            dpu != nullptr && dpu->post.curve && curves.insert(*dpu->post.curve).second) {
            builder.transfers().load(
                builder.add_weights(target.network.curves[*dpu->post.curve], false),
                {Place::Space::cmx, (1 << target.tiles) - 1, Target::curve_offset(*dpu->post.curve)});
            builder.end_transfers(instruction);
        }
        if (std::holds_alternative<Move>(instruction.work)) {
            write_move(target, plan, index, builder);
        } else if (std::holds_alternative<Lookup>(instruction.work)) {
            write_lookup(target, index, builder, pool);
        } else if (moves_own_data(instruction)) {
            write_shared_call(target, instruction, builder);
        } else {
            const Rounds rounds = choose_rounds(target, plan, index, pool.largest_gap().bytes);
            RoundWriter writer(target, plan, index, rounds.cuts, builder, pool);
            for (const Shares& work : work_of_rounds(target, plan, index, rounds)) writer.write(work);
            writer.finish();
        }
        for (const TensorId id : dying[index]) {
            if (const auto& view = plan.tensors[id].resident)
                pool.release(view->offset, view->bytes(), builder.stages());
        }
    }
    return builder.finish();
}

Program finish_program(const Target& target, Plan& plan) {
    if (target.passes.runs(tile_pass::swizzling)) swizzle_activations(target, plan);
    if (target.passes.runs(tile_pass::pipelining)) pipeline_engines(target, plan);
    if (target.passes.runs(tile_pass::overlap_ports)) overlap_port_moves(target, plan);
    Program program = write_program(target, plan);
    if (target.passes.runs(tile_pass::prefetch)) prefetch_loads(target, program);
    return program;
}

}  // namespace

Plan plan_of(const Network& network, std::vector<InstructionPlan> instructions) {
    Plan plan{std::move(instructions), std::vector<TensorPlan>(network.tensors.size())};
    for (int index = 0; index < std::ssize(network.instructions); ++index) {
        const auto use = [&](TensorId id, int TensorPlan::*first_such_use) -> TensorPlan& {
            TensorPlan& tensor = plan.tensors.at(id);
            if (tensor.first < 0) tensor.first = index;
            if (tensor.*first_such_use < 0) tensor.*first_such_use = index;
            tensor.last = index;
            tensor.stays_in_ddr |= moves_own_data(network.instructions[index]);
            return tensor;
        };
        for (const TensorId id : network.instructions[index].inputs) use(id, &TensorPlan::first_reader);
        for (const TensorId id : network.instructions[index].outputs)
            use(id, &TensorPlan::first_writer).last_writer = index;
    }
    return plan;
}

Program schedule_on_tiles(const Network& network, const NpuParameters& chip, int tiles,
                          const PassChoice& passes) {
    if (tiles < 1 || tiles > max_tiles) refuse("a blob uses 1 to {} tiles, not {}", max_tiles, tiles);
    Target target{network, chip, tiles, passes};
    target.scratch_bytes = most_scratch_bytes(target);
    std::vector<InstructionPlan> instructions;
    for (const Instruction& instruction : network.instructions)
        instructions.push_back({WeightFormat(target, instruction), std::make_shared<PieceTimes>()});
    Plan plan = plan_of(network, std::move(instructions));
    place_tensors(target, plan);

    const std::vector<Group> groups =
        passes.runs(tile_pass::vertical_fusion) ? choose_groups(target, plan) : std::vector<Group>();
    if (groups.empty()) return finish_program(target, plan);
    auto [banded_network, banded_plan] = cut_into_bands(target, plan, groups);
    const Target banded{banded_network, chip, tiles, passes, target.scratch_bytes};
    place_tensors(banded, banded_plan);
    return finish_program(banded, banded_plan);
}

std::span<const Pass> tile_passes() {
    using namespace tile_pass;
    static constexpr std::array passes{
        split_height,   split_channels,      tune_variants, keep_in_cmx,       prefetch,
        both_ports,     pipelining,          overlap_ports, vertical_fusion,   weight_sparsity,
        narrow_weights, activation_sparsity, swizzling,     weight_compression};
    return passes;
}

}  // namespace vpu::compiler
