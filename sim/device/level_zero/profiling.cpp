#include "sim/device/level_zero/graphs.h"

// Any blob can be profiled, and needs no buffer for it. So a pool and a query are both just their graph.
namespace vpu::device {
namespace {

Status stand_for_graph(const Graph* graph, std::uint32_t /*count*/, const Graph** handle) {
    *handle = graph;
    return Status::success;
}

abi::LayerProfile profile_of(const LayerTimes& layer, std::uint32_t number) {
    constexpr std::uint32_t executed = 3;
    const auto ns = [](Picoseconds time) { return static_cast<std::uint64_t>(time / 1000); };
    return {.name = fixed_text(layer.name),
            .type = fixed_text<decltype(abi::LayerProfile::type)>(layer.type),
            .status = executed,
            .start_ns = ns(layer.start),
            .duration_ns = ns(layer.latency),
            .number = number,
            .dpu_ns = ns(layer.dpu),
            .shave_ns = ns(layer.shave),
            .dma_ns = ns(layer.dma)};
}

Status get_profile(const Graph* graph, std::uint32_t level, std::uint32_t* bytes, std::byte* room) {
    constexpr std::uint32_t layers = 1;
    return guarded(
        [&] {
            if (level != layers)
                refuse("the virtual NPU profiles only layers; set NPU_COMPILER_TYPE to DRIVER");
            std::vector<abi::LayerProfile> rows;
            for (const LayerTimes& layer : Link::get().ask(Profile{graph->ticket}).get())
                rows.push_back(profile_of(layer, rows.size()));
            give_list(std::as_bytes(std::span(rows)), bytes, room);
        },
        Status::unsupported);
}

Status get_profiling_properties(Handle /*device*/, abi::ProfilingProperties* properties) {
    properties->version = profiling_version;
    return Status::success;
}

}  // namespace

Functions profiling_functions() {
    static const std::array functions{entry(stand_for_graph), entry(do_nothing),
                                      entry(stand_for_graph), entry(do_nothing),
                                      entry(get_profile),     entry(get_profiling_properties),
                                      entry(decline)};
    return functions.data();
}

/// For the pytest plugin. The text lasts until the thread's next call.
extern "C" const char* vpu_sim_take_reports() {
    thread_local std::string reports;
    const Status status = guarded([] { reports = Link::get().ask(TakeReports{}).get(); });
    return status == Status::success ? reports.c_str() : nullptr;
}

}  // namespace vpu::device
