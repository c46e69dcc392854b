#include "models/timeline/events.h"

#include <fmt/core.h>

#include <algorithm>

namespace vpu {

std::string name(Engine engine) {
    switch (engine.kind) {
        case EngineKind::dma: return fmt::format("DMA {} {}", engine.unit, engine.lane == 0 ? "DDR" : "CMX");
        case EngineKind::dpu: return fmt::format("DPU {}", engine.unit);
        case EngineKind::shave: return fmt::format("SHAVE {}.{}", engine.unit, engine.lane);
        default: return engine.lane == 0 ? "firmware" : "feeder";
    }
}

std::string_view name(DmaRole role) {
    static constexpr std::array names{
        "data", "descriptor fetch", "enqueue", "barrier programming", "synchronisation", "timer read"};
    return names.at(static_cast<std::size_t>(role));
}

std::string_view name(FirmwareStep step) {
    static constexpr std::array names{"start-up", "interrupt", "barrier programming", "descriptor feeding",
                                      "enqueue"};
    return names.at(static_cast<std::size_t>(step));
}

const TaskEvent* Timeline::find(TaskId id) const {
    const auto found =
        std::lower_bound(tasks.begin(), tasks.end(), id,
                         [](const TaskEvent& task, TaskId wanted) { return task.id < wanted; });
    return found != tasks.end() && found->id == id ? &*found : nullptr;
}

}  // namespace vpu
