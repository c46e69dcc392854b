#include "models/runtime/feeder.h"

namespace vpu {

Feeder::Feeder(const sc_core::sc_module_name& name, Fabric& fabric) : Block(name), fabric_(fabric) {
    spawn("serve", [this] { serve_jobs(); });
}

void Feeder::submit(Job job) {
    jobs_.push_back(std::move(job));
    submitted_.notify();
}

void Feeder::serve_jobs() {
    Release free_since;
    Picoseconds previous_end = 0;
    for (;;) {
        while (jobs_.empty()) wait(submitted_);
        const Job& job = jobs_.front();
        const Copy& tasks = job.copies.back();
        TaskEvent step{
            .engine = make_engine(EngineKind::firmware, 0, 1),
            .release = job.submitted,
            .bound = "firmware",
            .work = FirmwareWork{FirmwareStep::feed_descriptors, static_cast<int>(tasks.end - tasks.first)}};
        step.release.keep_later(free_since);
        fabric_.journal.start(step);
        for (const Copy& part : job.copies) copy(part);
        fabric_.journal.end(step, previous_end);
        free_since = released_by(step, Wait::engine);
        job.on_done(released_by(step, Wait::descriptor));
        jobs_.pop_front();
    }
}

void Feeder::copy(const Copy& copy) {
    // A copy that wraps around the ring is two transfers.
    for (std::size_t index = copy.first; index < copy.end;) {
        const std::size_t count =
            std::min<std::size_t>(copy.end - index, copy.ring.slots - index % copy.ring.slots);
        const auto bytes = static_cast<std::uint32_t>(count * copy.ring.slot_bytes);
        const Address origin = copy.array->address_of(index);
        const DmaDescriptor dma{.source = {locate(fabric_.platform, origin), bytes},
                                .destination = {locate(fabric_.platform, copy.ring.slot(index)), bytes}};
        fabric_.cmx->check(dma.destination.at, bytes, "a descriptor ring");
        fabric_.cmx->invalidate(dma.destination.at, bytes);
        sleep_until(engine->stream(0, dma, fabric_, 0).end);
        fabric_.cmx->store(dma.destination.at, fabric_.ddr->read(origin, bytes, "a list of descriptors"),
                           origin);
        index += count;
    }
}

}  // namespace vpu
