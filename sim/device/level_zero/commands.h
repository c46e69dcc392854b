#pragma once

#include "sim/device/level_zero/graphs.h"

namespace vpu::device {

struct CommandList;
struct Signal;

Status append_inference(CommandList* list, Graph* graph, Handle profiling, Signal* signal,
                        std::uint32_t wait_count, Signal** waits);

Functions queue_functions();

}  // namespace vpu::device
