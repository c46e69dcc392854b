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

Ppe::Drain VariantReader::read(Address pointer) {
    const Platform platform = fabric_.platform;
    const Address address = descriptor_address(platform, dpu_.unit, pointer);
    Cmx::Descriptor variant = fabric_.cmx->descriptor(address, dpu_variant_bytes(platform));
    const std::size_t bytes = dpu_variant_bytes(platform, variant.record);
    if (bytes > variant.record.size()) variant = fabric_.cmx->descriptor(address, bytes);

    Ppe::Drain drain{
        .task = {.engine = dpu_, .origin = variant.origin}, .variant = address, .variant_bytes = bytes};
    naming_descriptor(drain.task, [&] {
        fabric_.journal.visit(drain.task);
        drain.invariant = invariant_address(platform, variant.record, dpu_.unit);
        const Cmx::Descriptor invariant =
            fabric_.cmx->descriptor(drain.invariant, dpu_invariant_bytes(platform));
        // The variants of one task follow one another, and comparing is quicker than digesting.
        if (!std::equal(invariant.record.begin(), invariant.record.end(), last_invariant_.begin(),
                        last_invariant_.end())) {
            last_invariant_.assign(invariant.record.begin(), invariant.record.end());
            of_invariant_ = digest_of(invariant.record);
        }
        last_read_ = &variants_.of(digest_of(variant.record, of_invariant_), [&] {
            DpuWork work{
                invariants_.of(of_invariant_, [&] { return decode_invariant(platform, invariant.record); })};
            work.variant = decode_variant(platform, variant.record, *work.invariant);
            fabric_.barriers->check(work.variant->barriers);
            return Known{std::move(work)};
        });
        drain.task.work.emplace<DpuWork>(last_read_->work).invariant_origin = invariant.origin;
        prefetch(std::to_address(invariant.record.end()), invariant.record.size());
    });
    prefetch(std::to_address(variant.record.end()), variant.record.size());
    if (const Known* next = variants_.upcoming()) {
        next->work.invariant.prefetch();
        next->work.variant.prefetch();
        next->work.effort.prefetch();
    }
    return drain;
}

/// Densities are no part of the descriptors, so they are counted each time.
const DpuCost& Dpu::cost_of(TaskEvent& task, VariantReader::Known& known) {
    auto& work = std::get<DpuWork>(task.work);
    DpuEffort effort;
    if (work.invariant->weights_sparse) {
        const auto counted = weight_density_.of(*work.invariant, *work.variant);
        effort.weight_density = counted.value_or(parameters_.assumed_density.weights);
        effort.density_assumed = !counted;
    }
    if (work.variant->uses_input_map) {
        const Datapath* datapath = fabric.context.datapath;
        const auto counted = datapath != nullptr ? datapath->input_density(task) : std::nullopt;
        effort.input_density = counted.value_or(parameters_.assumed_density.activations);
        effort.density_assumed |= !counted;
    }
    const auto densities = [](const DpuEffort& any) {
        return std::tie(any.weight_density, any.input_density, any.density_assumed);
    };
    if (known.cost && densities(effort) == densities(*work.effort)) return *known.cost;

    const DpuCost& cost = known.cost.emplace(
        dpu_cost(workload_of(*work.invariant, *work.variant, effort.weight_density, effort.input_density),
                 parameters_.dpu, parameters_.ppe));
    effort.macs = cost.macs;
    effort.cmx_bytes = cmx_use(cost, parameters_.dpu.ports).bytes;
    effort.peak_macs_per_us = cost.peak_macs_per_cycle * parameters_.dpu.clock_mhz;
    known.work.effort = work.effort = effort;
    return cost;
}

Address Dpu::run_task(Address pointer) {
    Ppe::Drain drain = reader_.read(pointer);
    TaskEvent& task = drain.task;
    task.release = free_since_;
    fabric.start(task, from_ns(parameters_.dispatch.wake_ns));

    const DpuCost& cost = cost_of(task, reader_.last_read());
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
        fabric.context.has_rings ? 0 : std::get<DpuWork>(task.work).variant->next_offset;
    ppe_.accept(std::move(drain));
    return next;
}

}  // namespace vpu
