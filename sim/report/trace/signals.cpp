#include "sim/report/trace/signals.h"

#include <fmt/core.h>

namespace vpu {
namespace {

std::string scope_of(Engine engine) {
    const auto in_tile = [&](std::string_view block) {
        return fmt::format("npu.pe_0.tile_{}.{}", engine.unit, block);
    };
    if (engine.kind == EngineKind::dpu) return in_tile("dpu");
    if (engine.kind == EngineKind::shave) return in_tile(identifier(engine));
    if (engine.kind == EngineKind::dma) return "npu.pe_0." + identifier(engine);
    if (engine.lane == 2) return in_tile("shave_nn");
    return engine.lane == 0 ? "npu.pe_0.runtime" : "npu.pe_0.runtime.feeder";
}

}  // namespace

Signals::Signals(const Report& report) {
    using enum Signal::Type;
    const auto add = [&](const std::string& scope, const char* name, Signal::Type type) {
        all.push_back({scope, name, type});
        return static_cast<Index>(all.size() - 1);
    };
    running = add("npu", "running", bit);
    critical_layer = add("npu", "critical_layer", text);
    host_interrupt = add("npu", "host_interrupt", bit);
    ddr_gb_s = add("npu.ddr_port", "bandwidth_gb_s", real);
    interrupt = add(scope_of(Engine{}), "interrupt", bit);
    interrupt_count = add(scope_of(Engine{}), "interrupt_count", integer);

    for (const EngineUse& use : report.analysis.totals.engines) {
        const std::string scope = scope_of(use.engine);
        engines[use.engine] = {add(scope, "busy", bit), add(scope, "state", text),
                               add(scope, "task", integer), add(scope, "layer", text)};
    }

    for (const FifoEvent& event : report.run.timeline.fifos) fifo_levels.try_emplace(event.reader);
    for (auto& [reader, level] : fifo_levels)
        level = add("npu.pe_0.fifos." + identifier(reader), "level", integer);

    for (const BarrierEvent& event : report.run.timeline.barriers) barriers.try_emplace(event.barrier);
    for (auto& [number, barrier] : barriers) {
        const std::string scope = fmt::format("npu.pe_0.barriers.barrier_{}", number);
        barrier = {add(scope, "producers", integer), add(scope, "consumers", integer),
                   add(scope, "open", bit)};
    }
}

}  // namespace vpu
