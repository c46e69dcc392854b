#pragma once

#include "models/barrier/barrier.h"
#include "models/fabric/datapath.h"
#include "models/fifo/work_fifos.h"
#include "models/memory/address_space.h"
#include "models/memory/cmx.h"

namespace vpu {

/// What the blocks of one group of tiles share that is no hardware.
struct Context {
    Platform platform;
    Journal& journal;
    Datapath* datapath = nullptr;  ///< null in a run for timing alone
    int tiles = 1;                 ///< that the running program was compiled for; the group may have more
    bool has_rings = false;        ///< the runtime feeds that program's descriptors, and hands out each task
    std::function<NamedNumbers()> chip_numbers;  ///< for kernels in the DSL
};

/// The ports by which a block reaches the rest of its group of tiles. It must be a member of that block.
struct Fabric {
    Context& context;
    Platform platform = context.platform;
    Journal& journal = context.journal;
    sc_core::sc_port<AddressSpace> ddr{"ddr"};
    sc_core::sc_port<CmxIf> cmx{"cmx"};
    sc_core::sc_port<BarrierIf> barriers{"barriers"};
    sc_core::sc_port<WorkFifos> fifos{"fifos"};

    /// Each is the block itself, or the parent's port to it.
    void bind(auto& to_ddr, auto& to_cmx, auto& to_barriers, auto& to_fifos) {
        ddr.bind(to_ddr);
        cmx.bind(to_cmx);
        barriers.bind(to_barriers);
        fifos.bind(to_fifos);
    }

    /// Waits for the task's barriers, then starts it. `wake` is the engine's own delay after they open.
    void start(TaskEvent& task, Picoseconds wake = 0) {
        const bool waits = !task.barriers().wait.empty();
        if (waits) barriers->await(task, wake);
        journal.start(task);
        if (waits) barriers->consume(task);
        if (context.datapath != nullptr) context.datapath->execute(task);
    }

    /// Signals the task's barriers and ends it.
    void end(TaskEvent& task, Picoseconds& previous_end) {
        barriers->produce(task);
        journal.end(task, previous_end);
    }
};

}  // namespace vpu
