#include "sim/compiler/tiles/tile_level.h"

#include <deque>

#include "models/support/error.h"
#include "sim/compiler/tiles/loop_nest.h"
#include "sim/compiler/tiles/plan.h"
#include "sim/compiler/tiles/round_writer.h"
#include "sim/compiler/tiles/streaming.h"

namespace vpu::compiler {
namespace {

Plan make_plan(const Target& target) {
    Plan plan{.tensors = std::vector<TensorPlan>(target.network.tensors.size())};
    for (const Instruction& instruction : target.network.instructions) {
        const auto index = static_cast<int>(plan.instructions.size());
        plan.instructions.push_back({WeightFormat(target, instruction)});
        for (const auto* ids : {&instruction.inputs, &instruction.outputs}) {
            for (const TensorId id : *ids) {
                TensorPlan& tensor = plan.tensors.at(id);
                if (tensor.first < 0) tensor.first = index;
                tensor.last = index;
            }
        }
    }
    choose_splits(target, plan);
    const bool keeps = target.passes.runs(tile_pass::keep_in_cmx);
    if (keeps && target.passes.runs(tile_pass::activation_sparsity)) choose_sparse_activations(target, plan);
    if (keeps) allocate_cmx(target, plan);
    if (target.passes.runs(tile_pass::vertical_fusion)) fuse_vertically(target, plan);
    if (keeps && !plan.chains.empty()) allocate_cmx(target, plan);
    if (target.passes.runs(tile_pass::swizzling)) swizzle_activations(target, plan);
    if (target.passes.runs(tile_pass::pipelining)) pipeline_engines(target, plan);
    if (target.passes.runs(tile_pass::overlap_ports)) overlap_port_moves(target, plan);
    return plan;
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

/// Each instruction gets a share of the room to itself, so that its weights stay for all bands.
void write_chain(const Target& target, const Plan& plan, const Chain& chain, ProgramBuilder& builder,
                 StagingPool& pool) {
    const StagingPool::Gap room = pool.largest_gap();
    std::deque<StagingPool> pools;
    std::deque<RoundWriter> writers;
    std::uint32_t offset = room.offset + room.bytes;
    for (std::size_t index = chain.first; index <= chain.last; ++index) {
        const std::int64_t least = chain.room_bytes[index - chain.first];
        const std::int64_t bytes =
            std::min(2 * least, least * room.bytes / chain.bytes()) / cmx_block_bytes * cmx_block_bytes;
        offset -= bytes;
        StagingPool& own = pools.emplace_back(target);
        own.occupy(cmx_first_byte, target.cmx_bytes());
        own.release(offset, bytes, 0);
        writers.emplace_back(target, plan, index, Xyz{1, chain.bands, 1}, builder, own);
    }
    for (const Shares& last : rounds_of(target, plan, chain.last, {1, chain.bands, 1})) {
        const std::vector<Shares> work = work_along(target, chain, last);
        View handed;
        for (std::size_t i = 0; i < work.size(); ++i) handed = writers[i].write(work[i], handed);
    }
    pool.release(offset, room.offset + room.bytes - offset, builder.stages());
}

Program write_program(const Target& target, const Plan& plan) {
    ProgramBuilder builder(target, plan);
    StagingPool pool(target);
    std::vector<std::vector<TensorId>> born(plan.instructions.size()), dying(plan.instructions.size());
    for (TensorId id = 0; id < std::ssize(plan.tensors); ++id) {
        if (plan.tensors[id].first < 0) continue;
        born[plan.tensors[id].first].push_back(id);
        dying[plan.tensors[id].last].push_back(id);
    }

    auto chain = plan.chains.begin();
    for (std::size_t index = 0; index < plan.instructions.size(); ++index) {
        const Instruction& instruction = target.network.instructions[index];
        for (const TensorId id : born[index]) {
            if (const auto& view = plan.tensors[id].resident) pool.occupy(view->offset, view->bytes());
            if (target.tensor(id).starts_filled) builder.fill_with_real_zeros(instruction, id);
        }
        if (chain != plan.chains.end() && chain->first == index) {
            write_chain(target, plan, *chain, builder, pool);
            index = chain++->last;
        } else if (std::holds_alternative<Move>(instruction.work)) {
            write_move(target, plan, index, builder);
        } else {
            const Xyz cuts = choose_cuts(target, plan, index, pool.largest_gap().bytes);
            RoundWriter writer(target, plan, index, cuts, builder, pool);
            for (const Shares& work : rounds_of(target, plan, index, cuts)) writer.write(work);
            writer.finish();
        }
        for (const TensorId id : dying[index]) {
            if (const auto& view = plan.tensors[id].resident)
                pool.release(view->offset, view->bytes(), builder.stages());
        }
    }
    return builder.finish();
}

}  // namespace

Program schedule_on_tiles(const Network& network, const NpuParameters& chip, int tiles,
                          const PassChoice& passes) {
    if (tiles < 1 || tiles > max_tiles) refuse("a blob uses 1 to {} tiles, not {}", max_tiles, tiles);
    const Target target{network, chip, tiles, passes};
    Program program = write_program(target, make_plan(target));
    if (passes.runs(tile_pass::prefetch)) prefetch_loads(target, program);
    return program;
}

std::span<const Pass> tile_passes() {
    using namespace tile_pass;
    static constexpr std::array passes{split_height,      split_channels,  tune_variants,       keep_in_cmx,
                                       prefetch,          both_ports,      pipelining,          overlap_ports,
                                       vertical_fusion,   weight_sparsity, activation_sparsity, swizzling,
                                       weight_compression};
    return passes;
}

}  // namespace vpu::compiler
