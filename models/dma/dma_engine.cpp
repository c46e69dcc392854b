#include "models/dma/dma_engine.h"

namespace vpu {
namespace {

/// One side of a transfer. A strided stream is presented as a walk through its bounds. One that repeats bytes
/// has more than they hold.
struct MemorySide {
    Access access;
    Location at;
    std::pair<Address, Address> bounds;
    Address next = bounds.first;

    Picoseconds carry(Picoseconds time, std::uint32_t bytes, Fabric& fabric) {
        if (bytes == 0 || at.memory == Memory::registers) return time;
        if (at.memory == Memory::cmx) return fabric.cmx->time_access(access, time, at.tiles, bytes);
        for (;; next = bounds.first) {
            const auto piece =
                static_cast<std::uint32_t>(std::min<std::uint64_t>(bytes, bounds.second - next));
            const Picoseconds done = piece > 0 ? fabric.ddr->time_access(access, time, next, piece) : time;
            next += piece;
            bytes -= piece;
            if (bytes == 0) return done;
        }
    }
};

std::string_view bottleneck(const DmaDescriptor& dma, const DmaCost& cost, Picoseconds queued,
                            Picoseconds streamed, Picoseconds total) {
    const Picoseconds stalled = streamed - cost.stream;
    const Picoseconds latency = total - streamed;
    if (queued > total) return "DMA channel in use";
    if (latency > streamed) return "DMA latency";
    if (2 * cost.stride_penalty > streamed) return "DMA short runs";
    if (10 * stalled < cost.stream) return "DMA rate";
    const bool uses_ddr = dma.source.at.memory == Memory::ddr || dma.destination.at.memory == Memory::ddr;
    return uses_ddr ? "DDR bandwidth" : "CMX bandwidth";
}

}  // namespace

DmaEngine::DmaEngine(const sc_core::sc_module_name& name, const DmaParameters& parameters, double fabric_mhz)
    : Block(name), parameters_(parameters), fabric_mhz_(fabric_mhz) {
    for (int lane = 0; lane < parameters.channels_per_engine; ++lane) channels_.emplace_back(parameters);
}

DmaEngine::Outcome DmaEngine::stream(int lane, const DmaDescriptor& dma, Fabric& fabric, Address origin) {
    DmaCost cost = dma_cost(dma, parameters_, fabric_mhz_);
    cost.stream = fabric.journal.vary(scaled(origin, cost.stream));
    cost.latency = fabric.journal.vary(scaled(origin, cost.latency));
    cost.read_bytes = scaled(origin, cost.read_bytes);
    cost.written_bytes = scaled(origin, cost.written_bytes);

    const Picoseconds asked = now();
    Channel& channel = channels_[lane % channels_.size()];
    for (const std::uint64_t ticket = channel.next_ticket++; ticket != channel.serving;) wait(channel.freed);

    const Picoseconds start = now();
    channel.taken_at = start;
    MemorySide source{Access::read, dma.source.at, dma.source.bounds()};
    MemorySide destination{Access::write, dma.destination.at, dma.destination.bounds()};
    DmaPacer& pacer = channel.pacer;
    const auto issue_slice = [&](Picoseconds& time) {
        const DmaSlice& slice = pacer.slice();
        const Picoseconds read = source.carry(time, slice.read_bytes, fabric);
        pacer.advance(std::max(read, destination.carry(time, slice.written_bytes, fabric)));
        time = pacer.time();
        return pacer.has_slice();
    };
    pacer.begin(start, cost);
    if (pacer.has_slice()) channel.stepper.run(pacer.time(), std::cref(issue_slice));
    channel.streamed += now() - start;
    channel.taken_at.reset();
    if (++channel.serving != channel.next_ticket) channel.freed.notify();
    return {start, now(), pacer.end(), std::min(cost.stride_penalty, now() - start),
            bottleneck(dma, cost, start - asked, now() - start, pacer.end() - start)};
}

Picoseconds DmaEngine::busy_time(int lane) const {
    const Channel& channel = channels_[lane % channels_.size()];
    return channel.streamed + now() - channel.taken_at.value_or(now());
}

}  // namespace vpu
