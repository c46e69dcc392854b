#include "models/dma/link_agent.h"

#include "models/block/descriptor_errors.h"
#include "models/codec/codec.h"
#include "models/dma/dma_effects.h"

namespace vpu {

LinkAgent::LinkAgent(const sc_core::sc_module_name& name, Engine id, const DmaParameters& parameters,
                     Context& context)
    : ListEngine(name, id, context), parameters_(parameters) {
    spawn("walk", [this] { walk_lists(); });
    spawn("retire", [this] { retire_transfers(); });
}

void LinkAgent::allow_next(const Release& cause) {
    allowed_.push_back(cause);
    was_allowed_.notify();
}

void LinkAgent::describe_wait(std::vector<std::string>& lines) const {
    if (unfed_slot_ != 0)
        lines.push_back(
            fmt::format("{}: waits for a descriptor to be fed to {:#x}", vpu::name(id_), unfed_slot_));
}

LinkAgent::Known LinkAgent::decode(Bytes record, Address origin) {
    DmaDescriptor dma = decode_dma(fabric.platform, record);
    if (!fabric.context.has_rings)
        dma.link = next_in_list(fabric.platform, origin, dma, fabric.ddr->reader());
    check_addresses(dma, fabric);
    if (dma.codec == DmaCodec::decompress && !codec_named(parameters_.decompressor))
        refuse("it decompresses, and dma.decompressor is none");
    fabric.barriers->check(dma.barriers);
    return {dma, accesses_of(dma), role_of(fabric.platform, dma)};
}

LinkAgent::Transfer LinkAgent::read_descriptor(Address pointer) {
    Transfer transfer{.task = {.engine = id_, .origin = pointer}};
    TaskEvent& task = transfer.task;
    const std::size_t size = dma_descriptor_bytes(fabric.platform);
    Bytes record;
    if (fabric.context.has_rings) {
        transfer.slot = unfed_slot_ = descriptor_address(fabric.platform, id_.unit, pointer);
        while (allowed_.empty()) wait(was_allowed_);
        unfed_slot_ = 0;
        free_since_.keep_later(allowed_.front());
        allowed_.pop_front();
        const Cmx::Descriptor fed = fabric.cmx->descriptor(transfer.slot, size);
        record = fed.record;
        task.origin = fed.origin;
    } else {
        record = fabric.ddr->read(pointer, size, "a DMA descriptor");
    }

    naming_descriptor(task, [&] {
        fabric.journal.visit(task);
        // Where a list goes on, and what lies at an address, depend on where the descriptor is.
        const Known& known = known_.of(digest_of(record, fabric.ddr->physical(task.origin)),
                                       [&] { return decode(record, task.origin); });
        fabric.journal.admit_transfer(known.accesses);
        task.work = DmaWork{known.descriptor, known.role};
    });
    prefetch(std::to_address(record.end()), size);
    if (const Known* next = known_.upcoming()) next->descriptor.prefetch();

    // The read began when the transfer before this one started, so it hides behind all but short ones.
    sleep_until(std::max(next_read_from_, enqueued_at_) +
                scaled(task.origin, from_ns(parameters_.descriptor_ns)));
    free_since_.time = now();
    return transfer;
}

Address LinkAgent::run_task(Address pointer) {
    Transfer transfer = read_descriptor(pointer);
    TaskEvent& task = transfer.task;
    auto& work = std::get<DmaWork>(task.work);
    const DmaDescriptor& dma = *work.descriptor;
    task.release = free_since_;

    const auto may_overlap = static_cast<std::size_t>(dma.ordered ? 1 : parameters_.outstanding_transfers);
    while (in_flight_.size() >= may_overlap) {
        wait(retired_);
        task.release.keep_later(last_retired_);
    }
    fabric.start(task);
    next_read_from_ = now();
    begin_transfer(dma, fabric);

    const DmaEngine::Outcome outcome = engine->stream(id_.lane, dma, fabric, task.origin);
    work.stream_start = outcome.stream_start;
    work.stream_end = outcome.stream_end;
    work.stride_penalty = outcome.stride_penalty;
    task.bound = outcome.bound;
    transfer.end = outcome.end;
    free_since_ = released_by(task, Wait::engine);

    in_flight_.push(std::move(transfer));
    return dma.link;
}

void LinkAgent::retire_transfers() {
    Picoseconds previous_end = 0;
    for (;;) {
        auto& [task, slot, end] = in_flight_.oldest();
        if (slot != 0) fabric.cmx->check_unchanged(slot, task.origin, dma_descriptor_bytes(fabric.platform));
        complete_transfer(task, fabric);
        fabric.end(task, previous_end);
        last_retired_ = released_by(task, Wait::engine);
        in_flight_.pop();
        retired_.notify();
        if (in_flight_.size() == 0 && allowed_.empty() && unfed_slot_ != 0 && tell_dry_)
            tell_dry_(last_retired_);
    }
}

}  // namespace vpu
