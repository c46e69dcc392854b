#include "models/shave/shave.h"

#include "models/block/descriptor_errors.h"
#include "models/custom_operators/invocation.h"
#include "models/shave/shave_call.h"

namespace vpu {

Shave::Shave(const sc_core::sc_module_name& name, Engine id, const ShaveParameters& parameters,
             Context& context)
    : ListEngine(name, id, context), parameters_(parameters) {
    spawn("walk", [this] {
        // The cores boot when the first inference starts, which is also when their FIFOs are assigned.
        wait(fabric.fifos->assigned());
        booted_at_ = now() + from_us(parameters_.boot_us);
        walk_lists();
    });
}

ShaveCost Shave::cost_of(const ShaveCall& call) {
    const Platform platform = fabric.platform;
    const DdrReader read = fabric.ddr->reader();
    if (call.range.is_cache_operation || !custom::is_operator_name(call.kernel))
        return shave_cost(platform, call, read, parameters_, fabric.context.tiles * shaves_per_tile);
    if (!custom::require_operator(call.kernel).is_dsl())
        return custom_kernel_cost(custom::formula_cycles(platform, call, read), parameters_);
    return dsl_kernel_cost(platform, custom::dsl_cost(platform, call, read, fabric.context.chip_numbers()),
                           parameters_);
}

const Shave::CostedCall& Shave::call_of(const ShaveInvocation& invocation, Bytes invocation_record,
                                        Bytes range_record) {
    // The descriptors point to arguments and code, which differ between address spaces.
    const Digest digest = digest_of(invocation_record, digest_of(range_record, fabric.ddr->physical(0)));
    return calls_.of(digest, [&] {
        fabric.barriers->check(invocation.barriers);
        auto call = std::make_shared<ShaveCall>(
            read_call(fabric.platform, invocation, range_record, fabric.ddr->reader()));
        const ShaveCost cost = cost_of(*call);
        call->cmx_bytes = cost.cmx.bytes;
        call->ddr_bytes = cost.ddr_bytes;
        return CostedCall{{invocation, std::move(call), 0, cost.is_default}, cost};
    });
}

Picoseconds Shave::cold_time(const CostedCall& costed) {
    if (std::exchange(cached_at_switch_, fabric.ddr->switches()) != fabric.ddr->switches())
        cached_kernels_.clear();
    const bool is_cached = !cached_kernels_.insert(costed.work.call->fingerprint).second;
    return std::max<Picoseconds>(booted_at_ - now(), 0) +
           (is_cached ? 0
                      : fabric.journal.at_present_clocks(
                            from_cycles(costed.cost.cold_cycles, parameters_.clock_mhz)));
}

Address Shave::run_task(Address pointer) {
    const Address address = descriptor_address(fabric.platform, id_.unit, pointer);
    const Cmx::Descriptor descriptor =
        fabric.cmx->descriptor(address, shave_invocation_bytes(fabric.platform));
    const ShaveInvocation invocation = decode_invocation(fabric.platform, descriptor.record);
    TaskEvent task{.engine = id_, .origin = descriptor.origin, .release = free_since_};
    const Address range_address = descriptor_address(fabric.platform, id_.unit, invocation.range);
    Cmx::Descriptor range;
    const CostedCall* costed = naming_descriptor(task, [&] {
        fabric.journal.visit(task);
        range = fabric.cmx->descriptor(range_address, shave_range_bytes(fabric.platform));
        return &call_of(invocation, descriptor.record, range.record);
    });
    auto& work = task.work.emplace<ShaveWork>(costed->work);

    fabric.start(task);
    const Datapath* datapath = fabric.context.datapath;
    const ShaveCall* sized = datapath != nullptr ? datapath->sized_call(task) : nullptr;
    const ShaveCost cost = sized != nullptr ? cost_of(*sized) : costed->cost;
    task.bound = cost.bound;
    work.cold_time = scaled(task.origin, cold_time(*costed));
    const Picoseconds warm_time = scaled(task.origin, from_cycles(cost.cycles, parameters_.clock_mhz));
    sleep_for(work.cold_time);
    task.cmx_conflicts = fabric.cmx->work(id_.unit, fabric.journal.vary(warm_time), cost.cmx);
    fabric.cmx->check_unchanged(address, descriptor.origin, descriptor.record.size());
    fabric.cmx->check_unchanged(range_address, range.origin, range.record.size());
    fabric.end(task, previous_end_);
    free_since_ = released_by(task, Wait::engine);
    return fabric.context.has_rings ? 0 : invocation.next_offset;
}

}  // namespace vpu
