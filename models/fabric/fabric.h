#pragma once

#include "models/barrier/barrier.h"
#include "models/fabric/datapath.h"
#include "models/fifo/work_fifos.h"
#include "models/memory/address_space.h"
#include "models/memory/cmx.h"

namespace vpu {

/// What every engine of one group of tiles is wired to.
struct Fabric {
    Platform platform;
    AddressSpace ddr;
    Cmx& cmx;
    Barriers& barriers;
    WorkFifos& fifos;
    Journal& journal;
    Datapath* datapath = nullptr;  ///< null in a run for timing alone
    int tiles = 1;                 ///< that the running program was compiled for; the group may have more
    bool has_rings = false;        ///< the runtime feeds that program's descriptors, and hands out each task

    /// Waits for the task's barriers, then starts it. `wake` is the engine's own delay after they open.
    void start(TaskEvent& task, Picoseconds wake = 0) const {
        barriers.await(task, wake);
        journal.start(task);
        barriers.consume(task);
        if (datapath != nullptr) datapath->execute(task);
    }

    /// Signals the task's barriers and ends it.
    void end(TaskEvent& task, Picoseconds& previous_end) const {
        barriers.produce(task);
        journal.end(task, previous_end);
    }
};

}  // namespace vpu
