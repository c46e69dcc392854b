#pragma once

#include "models/timeline/events.h"
#include "sim/analysis/data_flow.h"
#include "sim/report/trace/trace.h"

namespace vpu {

/// Gives the trace's latest slice the shapes, bytes and bottleneck of a task.
void add_task_args(Trace& trace, const TaskEvent& task);

/// The shapes and bytes of a DPU task with all of its variants.
void add_invariant_args(Trace& trace, const Step& step);

/// As in `barrier`; empty for `Wait::nothing`.
std::string_view wait_name(Wait wait);

}  // namespace vpu
