#include "models/timeline/events.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace vpu {
namespace {

std::string describe_work(const FirmwareWork& work) { return std::string(name(work.step)); }

std::string describe_work(const DmaWork& work) {
    if (work.role != DmaRole::data) return fmt::format("{} DMA", name(work.role));
    const DmaDescriptor& dma = *work.descriptor;
    if (dma.fills) return fmt::format("DMA that fills {} bytes", dma.destination.bytes());
    return fmt::format("DMA of {} bytes from {} to {}", dma.source.bytes(), name(dma.source.at.memory),
                       name(dma.destination.at.memory));
}

std::string describe_work(const DpuWork& work) {
    const Xyz& size = work.variant->output.size;
    return fmt::format("{} variant of {}x{}x{}", name(work.invariant->operation), size.z, size.y, size.x);
}

std::string describe_work(const ShaveWork& work) {
    if (work.call->range.is_cache_operation) return "cache operation";
    return fmt::format("{} kernel", work.call->kernel.empty() ? "unknown" : work.call->kernel);
}

}  // namespace

std::string describe(const TaskEvent& task) {
    const std::string work = std::visit([](const auto& any) { return describe_work(any); }, task.work);
    return task.origin == 0 ? work : fmt::format("{} (descriptor {:#x})", work, task.origin);
}

std::string name(Engine engine) {
    switch (engine.kind) {
        case EngineKind::dma: return fmt::format("DMA {} {}", engine.unit, engine.lane == 0 ? "DDR" : "CMX");
        case EngineKind::dpu: return fmt::format("DPU {}", engine.unit);
        case EngineKind::shave: return fmt::format("SHAVE {}.{}", engine.unit, engine.lane);
        default: break;
    }
    if (engine.lane == 2) return fmt::format("SHAVE-NN {}", engine.unit);
    return engine.lane == 0 ? "firmware" : "feeder";
}

std::string identifier(Engine engine) {
    std::string text = name(engine);
    for (char& letter : text)
        letter = std::isalnum(letter) != 0 ? static_cast<char>(std::tolower(letter)) : '_';
    return text;
}

std::string_view name(FirmwareStep step) {
    static constexpr std::array names{"start-up",           "interrupt", "barrier programming",
                                      "descriptor feeding", "enqueue",   "DPU dispatch"};
    return names.at(static_cast<std::size_t>(step));
}

const TaskEvent* Timeline::find(TaskId id) const {
    if (id - 1 < tasks.size() && tasks[id - 1].id == id) return &tasks[id - 1];
    const auto found =
        std::lower_bound(tasks.begin(), tasks.end(), id,
                         [](const TaskEvent& task, TaskId wanted) { return task.id < wanted; });
    return found != tasks.end() && found->id == id ? &*found : nullptr;
}

}  // namespace vpu
