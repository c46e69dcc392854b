#include "models/dma/dma_effects.h"

#include "models/support/error.h"

namespace vpu {
namespace {

constexpr std::uint32_t register_bytes = 4;

void check_stream(const DmaStream& stream, std::string_view what, const Fabric& fabric) {
    const auto [first, end] = stream.bounds();
    switch (stream.at.memory) {
        case Memory::ddr: fabric.ddr.read(first, end - first, what); break;
        case Memory::cmx: fabric.cmx.check({Memory::cmx, stream.at.tiles, first}, end - first, what); break;
        case Memory::registers: break;
        case Memory::none: refuse("{} at {:#x} is outside memory", what, stream.at.offset);
    }
}

Address offset_of_byte(const DmaStream& stream, std::uint64_t byte) {
    return stream.run_offset(byte / stream.run_bytes) + byte % stream.run_bytes;
}

void write_register(Address address, Bytes word, const TaskEvent& task, const Fabric& fabric) {
    const auto fifo = decode_fifo_register(address);
    if (!fifo) refuse("the {} writes the register {:#x}, which is not modelled", describe(task), address);
    if (fifo->kind == FifoRegister::Kind::barrier) {
        if (const auto counts = decode_barrier_word(word))
            fabric.barriers.program(fifo->unit, *counts, task.id);
        return;
    }
    const EngineKind reader = fifo->kind == FifoRegister::Kind::dpu ? EngineKind::dpu : EngineKind::shave;
    fabric.fifos.at(reader, fifo->unit, fifo->lane).push(decode_fifo_pointer(word), task);
}

}  // namespace

DmaRole role_of(Platform platform, const DmaDescriptor& dma) {
    const Location& to = dma.destination.at;
    if (dma.destination.bytes() == 0 || (dma.source.bytes() == 0 && !dma.fills)) return DmaRole::sync;
    if (dma.source.at.memory == Memory::registers) return DmaRole::timer;
    if (to.memory == Memory::registers)
        return to.offset >= registers::barrier_fifo ? DmaRole::barriers : DmaRole::enqueue;
    return to.memory == Memory::cmx && to.offset < cmx_workspace_offset(platform) ? DmaRole::fetch
                                                                                  : DmaRole::data;
}

void check_addresses(const DmaWork& work, const Fabric& fabric) {
    const DmaDescriptor& dma = work.descriptor;
    if (dma.source.bytes() != 0 && !dma.fills) check_stream(dma.source, "its source", fabric);
    if (dma.destination.bytes() != 0) check_stream(dma.destination, "its destination", fabric);
    if (work.role != DmaRole::barriers && work.role != DmaRole::enqueue) return;

    const bool in_words =
        dma.source.run_bytes % register_bytes == 0 && dma.destination.run_bytes % register_bytes == 0;
    if (dma.source.at.memory != Memory::ddr || dma.fills || !in_words ||
        dma.source.bytes() != dma.destination.bytes()) {
        refuse("it writes registers at {:#x} other than by copying words from DDR, which is not modelled",
               dma.destination.at.offset);
    }
}

void begin_transfer(const DmaDescriptor& dma, const Fabric& fabric) {
    if (dma.destination.at.memory != Memory::cmx || dma.destination.bytes() == 0) return;
    const auto [first, end] = dma.destination.bounds();
    fabric.cmx.invalidate({Memory::cmx, dma.destination.at.tiles, first}, end - first);
}

void complete_transfer(const TaskEvent& task, const Fabric& fabric) {
    const auto& work = std::get<DmaWork>(task.work);
    const DmaDescriptor& dma = work.descriptor;
    if (work.role == DmaRole::sync || dma.source.at.memory != Memory::ddr || dma.fills) return;
    const std::uint64_t bytes = dma.source.bytes();

    if (dma.destination.at.memory == Memory::registers) {
        for (std::uint64_t byte = 0; byte < bytes; byte += register_bytes) {
            const Bytes word =
                fabric.ddr.read(offset_of_byte(dma.source, byte), register_bytes, "a register's value");
            write_register(offset_of_byte(dma.destination, byte), word, task, fabric);
        }
    } else if (dma.destination.at.memory == Memory::cmx && dma.is_plain_copy()) {
        fabric.cmx.store(dma.destination.at, fabric.ddr.read(dma.source.at.offset, bytes, "a DMA's source"),
                         dma.source.at.offset);
    }
}

}  // namespace vpu
