#include "models/shave/shave.h"

#include "models/block/descriptor_errors.h"
#include "models/custom_operators/invocation.h"
#include "models/shave/shave_call.h"

namespace vpu {

Shave::Shave(const sc_core::sc_module_name& name, Engine id, const ShaveParameters& parameters,
             const Fabric& fabric)
    : Block(name), id_(id), parameters_(parameters), fabric_(fabric) {
    spawn("walk", [this] { walk_lists(); });
}

WorkFifo& Shave::await_work() const {
    for (WorkFifos& fifos = fabric_.fifos;;) {
        WorkFifo& fifo = fifos.at(EngineKind::shave, id_.unit, fifos.has_fifo_per_shave() ? id_.lane : 0);
        // Of two idle cores the first is served first, so that each inference finds its kernels where the one
        // before left them cached.
        if (fifo.reader().lane != id_.lane && !fifo.is_empty()) sc_core::wait(sc_core::SC_ZERO_TIME);
        if (!fifo.is_empty()) return fifo;
        sc_core::wait(fifo.pushed() | fifos.assigned());
    }
}

void Shave::walk_lists() {
    // The cores boot when the first inference starts, which is also when their FIFOs are assigned.
    wait(fabric_.fifos.assigned());
    booted_at_ = now() + from_us(parameters_.boot_us);

    Release free_since;
    for (;;) {
        const auto [pointer, enqueued] = await_work().pop(free_since);
        free_since.keep_later(enqueued);
        for (Address next = pointer; next != 0;)
            next = run_invocation(descriptor_address(fabric_.platform, id_.unit, next), free_since);
        fabric_.journal.close_list();
    }
}

ShaveCost Shave::cost_of(const ShaveCall& call) const {
    if (!call.range.is_cache_operation && custom::is_operator_name(call.kernel))
        return custom_kernel_cost(custom::formula_cycles(call, fabric_.ddr.reader()), parameters_);
    return shave_cost(fabric_.platform, call, fabric_.ddr.reader(), parameters_,
                      fabric_.tiles * shaves_per_tile);
}

const Shave::CostedCall& Shave::call_of(const TaskEvent& task, const ShaveInvocation& invocation,
                                        Bytes range) {
    CostedCall& costed = calls_[fabric_.ddr.physical(task.origin)];
    if (costed.call) return costed;

    ShaveCall call = read_call(fabric_.platform, invocation, range, fabric_.ddr.reader());
    costed.cost = cost_of(call);
    costed.call = std::make_shared<const ShaveCall>(std::move(call));
    return costed;
}

Picoseconds Shave::cold_time(const CostedCall& costed) {
    if (std::exchange(cached_at_switch_, fabric_.ddr.switches()) != fabric_.ddr.switches())
        cached_kernels_.clear();
    const bool is_cached = !cached_kernels_.insert(costed.call->fingerprint).second;
    return std::max<Picoseconds>(booted_at_ - now(), 0) +
           (is_cached ? 0
                      : fabric_.journal.at_present_clocks(
                            from_cycles(costed.cost.cold_cycles, parameters_.clock_mhz)));
}

std::uint32_t Shave::run_invocation(Address address, Release& free_since) {
    const Cmx::Descriptor descriptor =
        fabric_.cmx.descriptor(address, shave_invocation_bytes(fabric_.platform));
    const ShaveInvocation invocation = decode_invocation(fabric_.platform, descriptor.record);
    TaskEvent task{
        .engine = id_, .origin = descriptor.origin, .release = free_since, .barriers = invocation.barriers};
    const Address range_address = descriptor_address(fabric_.platform, id_.unit, invocation.range);
    Cmx::Descriptor range;
    const CostedCall* costed = naming_descriptor(task, [&] {
        fabric_.journal.visit(task);
        fabric_.barriers.check(task.barriers);
        range = fabric_.cmx.descriptor(range_address, shave_range_bytes(fabric_.platform));
        return &call_of(task, invocation, range.record);
    });
    auto& work =
        task.work.emplace<ShaveWork>(ShaveWork{invocation, costed->call, 0, costed->cost.is_default});

    fabric_.start(task);
    const ShaveCall* sized = fabric_.datapath != nullptr ? fabric_.datapath->sized_call(task) : nullptr;
    const ShaveCost cost = sized != nullptr ? cost_of(*sized) : costed->cost;
    task.bound = cost.bound;
    work.cold_time = scaled(task.origin, cold_time(*costed));
    const Picoseconds warm_time = scaled(task.origin, from_cycles(cost.cycles, parameters_.clock_mhz));
    sleep_for(work.cold_time);
    task.cmx_conflicts = fabric_.cmx.work(id_.unit, fabric_.journal.vary(warm_time), cost.cmx);
    fabric_.cmx.check_unchanged(address, descriptor.origin, descriptor.record.size());
    fabric_.cmx.check_unchanged(range_address, range.origin, range.record.size());
    fabric_.end(task, previous_end_);
    free_since = released_by(task, Wait::engine);
    return fabric_.has_rings ? 0 : invocation.next_offset;
}

}  // namespace vpu
