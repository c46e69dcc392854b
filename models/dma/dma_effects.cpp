#include "models/dma/dma_effects.h"

#include "models/block/descriptor_errors.h"
#include "models/isa/fifo_write.h"
#include "models/support/limits.h"

namespace vpu {
namespace {

void check_stream(const DmaStream& stream, std::string_view what, Fabric& fabric) {
    const auto [first, end] = stream.bounds();
    switch (stream.at.memory) {
        case Memory::ddr: fabric.ddr->read(first, end - first, what); break;
        case Memory::cmx:
            fabric.cmx->check({Memory::cmx, stream.at.tiles, first}, end - first, what);
            if (end > real_cmx_window_bytes && !stream.is_wide)
                refuse("{} runs past the window of its tile", what);
            break;
        case Memory::registers: break;
        case Memory::none: refuse("{} at {:#x} is outside memory", what, stream.at.offset);
    }
}

/// A stream that repeats a few bytes of DDR has an access for each repeat.
std::uint64_t stream_accesses(const DmaStream& stream) {
    if (stream.bytes() == 0) return 0;
    const auto [first, end] = stream.bounds();
    const bool is_narrow = stream.at.memory == Memory::ddr && end - first < limits::dma_access_bytes;
    return divide_up(stream.bytes(), is_narrow ? end - first : limits::dma_access_bytes);
}

void write_fifo(const FifoWrite& write, const TaskEvent& task, Fabric& fabric) {
    if (const auto* counts = std::get_if<BarrierCounts>(&write.value)) {
        fabric.barriers->program(write.unit, *counts, task.id, no_barrier);
    } else {
        fabric.fifos->at(write.reader, write.unit, write.lane).push(std::get<Address>(write.value), task);
    }
}

}  // namespace

void check_addresses(const DmaDescriptor& dma, Fabric& fabric) {
    if (dma.source.bytes() != 0 && !dma.fills) check_stream(dma.source, "its source", fabric);
    if (dma.destination.bytes() != 0) check_stream(dma.destination, "its destination", fabric);
    if (role_of(fabric.platform, dma) == DmaRole::fetch &&
        (dma.source.at.memory != Memory::ddr || !dma.is_plain_copy())) {
        refuse("it writes descriptors into CMX other than by a plain copy from DDR, which is not modelled");
    }
    // Links to the slots of a ring are checked with its feed list.
    if (dma.link != 0 && !fabric.context.has_rings) {
        fabric.ddr->read(dma.link, dma_descriptor_bytes(fabric.platform), "the descriptor that it links to");
    }
}

std::uint64_t accesses_of(const DmaDescriptor& dma) {
    return std::max(dma.fills ? 0 : stream_accesses(dma.source), stream_accesses(dma.destination));
}

void begin_transfer(const DmaDescriptor& dma, Fabric& fabric) {
    if (dma.destination.at.memory != Memory::cmx || dma.destination.bytes() == 0) return;
    const auto [first, end] = dma.destination.bounds();
    fabric.cmx->invalidate({Memory::cmx, dma.destination.at.tiles, first}, end - first);
}

void complete_transfer(const TaskEvent& task, Fabric& fabric) {
    const auto& work = std::get<DmaWork>(task.work);
    const DmaDescriptor& dma = *work.descriptor;
    if (work.role == DmaRole::sync) return;
    const std::uint64_t bytes = dma.source.bytes();

    if (dma.destination.at.memory == Memory::registers) {
        const auto writes = naming_descriptor(task, [&] { return fifo_writes(dma, fabric.ddr->reader()); });
        for (const FifoWrite& write : writes) write_fifo(write, task, fabric);
    } else if (dma.destination.at.memory == Memory::cmx && dma.source.at.memory == Memory::ddr &&
               dma.is_plain_copy()) {
        fabric.cmx->store(dma.destination.at, fabric.ddr->read(dma.source.at.offset, bytes, "a DMA's source"),
                          dma.source.at.offset);
    }
}

}  // namespace vpu
