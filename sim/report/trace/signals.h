#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/report/report.h"

namespace vpu {

struct Signal {
    enum class Type : std::uint8_t { bit, integer, real, text };

    std::string scope;  ///< as in `npu.pe_0.tile_1.dpu`
    std::string name;
    Type type = Type::bit;
};

/// The signals of a run's waveform, in the scopes of the modules that they belong to.
struct Signals {
    using Index = std::uint32_t;

    struct OfEngine {
        Index busy, state, task, layer;
    };

    struct OfBarrier {
        Index producers, consumers, open;
    };

    explicit Signals(const Report& report);

    std::vector<Signal> all;
    Index running = 0, critical_layer = 0, host_interrupt = 0, ddr_gb_s = 0;
    Index interrupt = 0, interrupt_count = 0;
    std::map<Engine, OfEngine> engines;
    std::map<Engine, Index> fifo_levels;  ///< of the FIFOs that are used
    std::map<int, OfBarrier> barriers;    ///< those that are used
};

}  // namespace vpu
