#include "models/dpu/dpu.h"

#include "models/block/descriptor_errors.h"

namespace vpu {
namespace {

CmxUse cmx_use(const DpuCost& cost, const DpuPortParameters& ports) {
    return {.bytes = cost.cmx_cycles * ports.read_count * ports.width_bytes * ports.transfers_per_cycle,
            .time_share = cost.cmx_cycles / cost.cycles};
}

}  // namespace

Dpu::Dpu(const sc_core::sc_module_name& name, Engine id, const Parameters& parameters, Context& context)
    : ListEngine(name, id, context),
      parameters_(parameters),
      weight_density_(fabric, id.unit),
      ppe_("ppe", fabric) {
    spawn("walk", [this] { walk_lists(); });
}

Ppe::Drain read_variant(Engine dpu, Address pointer, Fabric& fabric) {
    const Platform platform = fabric.platform;
    Ppe::Drain drain{.variant = descriptor_address(platform, dpu.unit, pointer)};
    const Cmx::Descriptor variant = fabric.cmx->descriptor(drain.variant, dpu_variant_bytes(platform));

    TaskEvent& task = drain.task;
    task = {.engine = dpu, .origin = variant.origin};
    naming_descriptor(task, [&] {
        fabric.journal.visit(task);
        drain.invariant = invariant_address(platform, variant.record, dpu.unit);
        const Cmx::Descriptor invariant =
            fabric.cmx->descriptor(drain.invariant, dpu_invariant_bytes(platform));
        auto& work = task.work.emplace<DpuWork>();
        work.invariant_origin = invariant.origin;
        work.invariant = decode_invariant(platform, invariant.record);
        work.variant = decode_variant(platform, variant.record, work.invariant);
        task.barriers = work.variant.barriers;
        fabric.barriers->check(task.barriers);
    });
    return drain;
}

DpuCost Dpu::cost_of(TaskEvent& task) {
    auto& work = std::get<DpuWork>(task.work);
    if (work.invariant.weights_sparse) {
        const auto counted = weight_density_.of(work.invariant, work.variant);
        work.weight_density = counted.value_or(parameters_.assumed_density.weights);
        work.density_assumed = !counted;
    }
    if (work.variant.uses_input_map) {
        const Datapath* datapath = fabric.context.datapath;
        const auto counted = datapath != nullptr ? datapath->input_density(task) : std::nullopt;
        work.input_density = counted.value_or(parameters_.assumed_density.activations);
        work.density_assumed |= !counted;
    }
    const DpuCost cost =
        dpu_cost(workload_of(work.invariant, work.variant, work.weight_density, work.input_density),
                 parameters_.dpu, parameters_.ppe);
    work.macs = cost.macs;
    work.peak_macs_per_us = cost.peak_macs_per_cycle * parameters_.dpu.clock_mhz;
    return cost;
}

Address Dpu::run_task(Address pointer) {
    Ppe::Drain drain = read_variant(id_, pointer, fabric);
    TaskEvent& task = drain.task;
    task.release = free_since_;
    fabric.start(task, from_ns(parameters_.dispatch.wake_ns));

    const DpuCost cost = cost_of(task);
    task.bound = cost.bound;
    const auto time_of = [&](double cycles) {
        return scaled(task.origin, from_cycles(cycles, parameters_.dpu.clock_mhz));
    };
    const Picoseconds duration = fabric.journal.vary(time_of(cost.cycles));
    if (duration > 0)
        std::get<DpuWork>(task.work).speed = cost.cycles / parameters_.dpu.clock_mhz / to_us(duration);
    const Picoseconds draining = fabric.journal.at_present_clocks(time_of(cost.drain_cycles));
    task.cmx_conflicts =
        fabric.cmx->work(id_.unit, duration - draining, cmx_use(cost, parameters_.dpu.ports));
    drain.end = task.start + duration + task.cmx_conflicts;

    free_since_ = released_by(task, Wait::engine);
    // A link in a ring may lead to a slot that is not fed yet, so there the runtime follows the links.
    const std::uint32_t next =
        fabric.context.has_rings ? 0 : std::get<DpuWork>(task.work).variant.next_offset;
    ppe_.accept(std::move(drain));
    return next;
}

}  // namespace vpu
