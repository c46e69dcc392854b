#pragma once

#include "models/support/parameters.h"

namespace vpu {

struct RuntimeParameters {
    double start_up_us = 0;
    double interrupt_ns = 0;
    double program_barrier_ns = 0;
    double feed_ns = 0;
    double enqueue_ns = 0;

    void describe(ParameterTable& table) {
        table.add("start_up_us", start_up_us, 0, 1e6,
                  "from the start of an inference to the first barrier's programming");
        table.add("interrupt_ns", interrupt_ns, 0, 1e9,
                  "waking of an idle runtime by a barrier or by the feeder");
        table.add("program_barrier_ns", program_barrier_ns, 0, 1e9,
                  "writing the counts of one use of a barrier");
        table.add("feed_ns", feed_ns, 0, 1e9, "setting up one copy of descriptors into a ring");
        table.add("enqueue_ns", enqueue_ns, 0, 1e9, "handing one pointer to an engine");
    }
};

}  // namespace vpu
