#pragma once

#include <array>
#include <string>

#include "models/isa/address_map.h"
#include "models/support/parameters.h"

namespace vpu {

/// One direction of transfer. Cycles are the fabric's.
struct RouteParameters {
    double bytes_per_cycle = 0;
    double latency_cycles = 0;
    double fill_cycles = 0;

    void describe(ParameterTable& table) {
        table.add("bytes_per_cycle", bytes_per_cycle, 0.01, 1e6, "rate of one channel");
        table.add("latency_cycles", latency_cycles, 0, 1e6,
                  "time of the smallest transfer, beyond DDR's own latency");
        table.add("fill_cycles", fill_cycles, 0, 1e6,
                  "further latency of a transfer that fills the channel's pipeline");
    }
};

struct DmaParameters {
    int channels_per_engine = 0;
    RouteParameters ddr_to_cmx, cmx_to_ddr, cmx_to_cmx, ddr_to_ddr;
    int pipeline_bytes = 0;
    int burst_bytes = 0;
    int outstanding_bursts = 0;
    int outstanding_transfers = 0;
    int line_bytes = 0;
    double cycles_per_run = 0;
    double ddr_run_cycles = 0;
    double descriptor_ns = 0;
    int slice_bytes = 0;
    std::string decompressor;  ///< the name of a `WeightCodec`, or `none`
    double decompressor_bytes_per_cycle = 0;

    /// Registers count as CMX: both are on the chip.
    [[nodiscard]] const RouteParameters& route(Memory from, Memory to) const {
        if (from == Memory::ddr) return to == Memory::ddr ? ddr_to_ddr : ddr_to_cmx;
        return to == Memory::ddr ? cmx_to_ddr : cmx_to_cmx;
    }

    void describe(ParameterTable& table) {
        table.add("channels_per_engine", channels_per_engine, 1, 2,
                  "2 if DDR and CMX sources have a channel each");
        table.group("ddr_to_cmx", ddr_to_cmx);
        table.group("cmx_to_ddr", cmx_to_ddr);
        table.group("cmx_to_cmx", cmx_to_cmx);
        table.group("ddr_to_ddr", ddr_to_ddr);
        table.add("pipeline_bytes", pipeline_bytes, 1, 1 << 24,
                  "size of a transfer that fills a channel's pipeline");
        table.add("burst_bytes", burst_bytes, 1, 1 << 16, "size of one memory request");
        table.add("outstanding_bursts", outstanding_bursts, 1, 1 << 16,
                  "requests that a channel has under way");
        table.add("outstanding_transfers", outstanding_transfers, 1, 1024,
                  "transfers of one link agent that may overlap, unless they are marked as ordered");
        table.add("line_bytes", line_bytes, 1, 4096, "least that DDR moves for one run of bytes");
        table.add("cycles_per_run", cycles_per_run, 0, 1e3,
                  "least time of one contiguous run, in fabric cycles");
        table.add("ddr_run_cycles", ddr_run_cycles, 0, 1e3,
                  "added to that for a run in DDR, which is a request of its own");
        table.add("descriptor_ns", descriptor_ns, 0, 1e6, "a link agent's reading of one descriptor");
        table.add("slice_bytes", slice_bytes, 256, 1 << 16,
                  "grain at which simulated transfers take turns at a memory");
        static constexpr std::array<std::string_view, 3> codecs{"bitcompactor", "vivante", "none"};
        table.add_choice("decompressor", decompressor, codecs, "the weight codec that it expands");
        table.add("decompressor_bytes_per_cycle", decompressor_bytes_per_cycle, 0.01, 1e6,
                  "expanded bytes that a channel's decompressor delivers");
    }
};

}  // namespace vpu
