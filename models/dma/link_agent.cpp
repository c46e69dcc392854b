#include "models/dma/link_agent.h"

#include "models/block/descriptor_errors.h"
#include "models/codec/codec.h"
#include "models/dma/dma_effects.h"

namespace vpu {

LinkAgent::LinkAgent(const sc_core::sc_module_name& name, Engine id, const DmaParameters& parameters,
                     DmaEngine& engine, const Fabric& fabric)
    : Block(name), id_(id), parameters_(parameters), engine_(engine), fabric_(fabric) {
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

void LinkAgent::walk_lists() {
    WorkFifo& fifo = fabric_.fifos.at(EngineKind::dma, id_.unit, id_.lane);
    Release free_since;
    for (;;) {
        auto [pointer, enqueued] = fifo.pop(free_since);
        free_since.keep_later(enqueued);
        next_read_from_ = std::max(next_read_from_, enqueued.time);
        while (pointer != 0) pointer = start_transfer(pointer, free_since);
        fabric_.journal.close_list();
    }
}

LinkAgent::Transfer LinkAgent::read_descriptor(Address pointer, Release& release) {
    Transfer transfer{.task = {.engine = id_, .origin = pointer}};
    TaskEvent& task = transfer.task;
    const std::size_t size = dma_descriptor_bytes(fabric_.platform);
    Bytes record;
    if (fabric_.has_rings) {
        transfer.slot = unfed_slot_ = descriptor_address(fabric_.platform, id_.unit, pointer);
        while (allowed_.empty()) wait(was_allowed_);
        unfed_slot_ = 0;
        release.keep_later(allowed_.front());
        allowed_.pop_front();
        const Cmx::Descriptor fed = fabric_.cmx.descriptor(transfer.slot, size);
        record = fed.record;
        task.origin = fed.origin;
    } else {
        record = fabric_.ddr.read(pointer, size, "a DMA descriptor");
    }

    naming_descriptor(task, [&] {
        fabric_.journal.visit(task);
        DmaDescriptor dma = decode_dma(fabric_.platform, record);
        if (!fabric_.has_rings)
            dma.link = next_in_list(fabric_.platform, task.origin, dma, fabric_.ddr.reader());
        check_addresses(dma, fabric_);
        if (dma.codec == DmaCodec::decompress && !codec_named(parameters_.decompressor))
            refuse("it decompresses, and dma.decompressor is none");
        task.work = DmaWork{dma, role_of(fabric_.platform, dma)};
        fabric_.barriers.check(dma.barriers);
        task.barriers = dma.barriers;
    });

    // The read began when the transfer before this one started, so it hides behind all but short ones.
    sleep_until(next_read_from_ + engine_.scaled(task.origin, from_ns(parameters_.descriptor_ns)));
    release.time = now();
    return transfer;
}

Address LinkAgent::start_transfer(Address pointer, Release& free_since) {
    Transfer transfer = read_descriptor(pointer, free_since);
    TaskEvent& task = transfer.task;
    auto& work = std::get<DmaWork>(task.work);
    const DmaDescriptor& dma = work.descriptor;
    task.release = free_since;

    const auto may_overlap = static_cast<std::size_t>(dma.ordered ? 1 : parameters_.outstanding_transfers);
    while (in_flight_.size() >= may_overlap) {
        wait(retired_);
        task.release.keep_later(last_retired_);
    }
    fabric_.start(task);
    next_read_from_ = now();
    begin_transfer(dma, fabric_);

    const DmaEngine::Outcome outcome = engine_.stream(id_.lane, dma, fabric_, task.origin);
    work.stream_start = outcome.stream_start;
    work.stream_end = outcome.stream_end;
    work.stride_penalty = outcome.stride_penalty;
    task.bound = outcome.bound;
    transfer.end = outcome.end;
    free_since = released_by(task, Wait::engine);

    in_flight_.push_back(transfer);
    issued_.notify();
    return dma.link;
}

void LinkAgent::retire_transfers() {
    Picoseconds previous_end = 0;
    for (;;) {
        while (in_flight_.empty()) wait(issued_);
        auto& [task, slot, end] = in_flight_.front();
        sleep_until(end);
        if (slot != 0) fabric_.cmx.check_unchanged(slot, task.origin, dma_descriptor_bytes(fabric_.platform));
        complete_transfer(task, fabric_);
        fabric_.end(task, previous_end);
        last_retired_ = released_by(task, Wait::engine);
        in_flight_.pop_front();
        retired_.notify();
    }
}

}  // namespace vpu
