#include "models/npu/lone_transfer.h"

#include "models/dma/dma_timing.h"
#include "models/memory/ddr_timing.h"
#include "models/support/error.h"

namespace vpu {

Picoseconds lone_transfer_time(Memory from, Memory to, std::uint64_t bytes, const NpuParameters& parameters) {
    if (bytes > UINT32_MAX) refuse("one contiguous transfer holds less than 4 GiB, not {} bytes", bytes);
    const auto run_bytes = static_cast<std::uint32_t>(bytes);
    const DmaDescriptor dma{.source = {{from}, run_bytes}, .destination = {{to}, run_bytes}};

    DdrTiming ddr(parameters.ddr);
    const Bandwidth cmx_port(parameters.cmx.dma_bytes_per_cycle * parameters.fabric_mhz / 1e3);
    std::array cmx_ports{cmx_port, cmx_port};
    const auto access = [&](Memory memory, Access kind, Picoseconds time, std::uint64_t size) {
        return memory == Memory::ddr ? ddr.access(kind, time, size)
                                     : cmx_ports.at(static_cast<std::size_t>(kind)).reserve(time, size);
    };
    DmaPacer pacer(parameters.dma);
    for (pacer.begin(0, dma_cost(dma, parameters.dma, parameters.fabric_mhz)); pacer.has_slice();) {
        const Picoseconds read = access(from, Access::read, pacer.time(), pacer.slice().read_bytes);
        pacer.advance(std::max(read, access(to, Access::write, pacer.time(), pacer.slice().written_bytes)));
    }
    return pacer.end();
}

}  // namespace vpu
