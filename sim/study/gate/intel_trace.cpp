#include <algorithm>
#include <charconv>
#include <map>

#include "sim/study/gate/json_input.h"

namespace vpu {
namespace {

struct TracedTask {
    std::string layer;
    std::string details;  ///< `q?t_MatMul/as_fc` is a task of the layer `q`; these are what follows the mark
    std::string engine;
    double start_us = 0, duration_us = 0;
    int process = 0;
};

std::vector<TracedTask> traced_tasks(const Json& events) {
    std::vector<TracedTask> tasks;
    for (const Json& event : events) {
        const std::string engine = event.value("cat", "");
        if (event.value("ph", "") != "X" || (engine != "DMA" && engine != "DPU" && engine != "Shave"))
            continue;
        const std::string name = event.at("name").get<std::string>();
        const std::size_t mark = name.rfind('?');
        const std::string details = mark == std::string::npos ? "" : name.substr(mark + 1);
        // A verbose trace shows each DPU task a second time, variant by variant.
        if (engine == "DPU" && details.find("/variant_") != std::string::npos) continue;
        tasks.push_back({name.substr(0, mark), details, engine, figure_at(event, "ts"),
                         figure_at(event, "dur"), event.value("pid", 0)});
    }
    std::ranges::stable_sort(tasks, {}, &TracedTask::start_us);
    return tasks;
}

std::map<int, int> tiles_by_process(const Json& events) {
    constexpr std::string_view prefix = "Cluster (";
    std::map<int, int> tiles;
    for (const Json& event : events) {
        if (event.value("ph", "") != "M" || event.value("name", "") != "process_name") continue;
        const std::string name = event.at("args").value("name", "");
        if (name.starts_with(prefix))
            std::from_chars(name.data() + prefix.size(), name.data() + name.size(),
                            tiles[event.value("pid", 0)]);
    }
    return tiles;
}

std::string type_of_task(const TracedTask& task) {
    return task.details.starts_with("t_") ? task.details.substr(2, task.details.find('/') - 2) : "";
}

MeasuredLayer::Role role_of_task(const TracedTask& task) {
    return task.details.empty() && task.engine != "DPU" ? MeasuredLayer::Role::management
                                                        : role_of_intels_layer(type_of_task(task));
}

std::string describe_trace(const Json& trace) {
    if (!trace.contains("workpoint")) return "Intel trace";
    return trace["workpoint"].value("status", "") == "SIM" ? "the compiler's estimate" : "hardware profile";
}

}  // namespace

MeasuredLayer::Role role_of_intels_layer(std::string_view type) {
    using Role = MeasuredLayer::Role;
    if (type == "Parameter") return Role::input;
    return type == "Result" || type == "Output" ? Role::output : Role::model;
}

Measurement measurement_from_intel_trace(const Json& trace) {
    const Json& events = trace.is_array() ? trace : list_at(trace, "traceEvents");
    const std::vector<TracedTask> tasks = traced_tasks(events);
    if (std::ranges::none_of(tasks, [](const TracedTask& task) { return task.details.starts_with("t_"); })) {
        refuse(
            "this trace has no tasks named as Intel's tools name them; in place of a trace from vpu-sim, "
            "give the blob or the report of 'run --json'");
    }

    Measurement measured{.description = describe_trace(trace), .names = Measurement::Names::intel_trace};
    const std::map<int, int> tiles = tiles_by_process(events);
    std::map<int, int> tasks_on_tile;
    std::map<std::string, std::size_t> rows;
    double end_us = 0;
    for (const TracedTask& task : tasks) {
        const auto [row, is_new] = rows.try_emplace(task.layer, rows.size());
        if (is_new)
            measured.layers.push_back(
                {.name = task.layer, .type = type_of_task(task), .role = role_of_task(task)});
        MeasuredLayer& layer = measured.layers[row->second];
        if (task.engine == "DMA") layer.dma_us += task.duration_us;
        if (task.engine == "Shave") layer.shave_us += task.duration_us;
        if (task.engine == "DPU") {
            layer.dpu_us += task.duration_us;
            if (const auto tile = tiles.find(task.process); tile != tiles.end())
                layer.dpu_tasks.emplace_back(tile->second, tasks_on_tile[tile->second]++);
        }
        end_us = std::max(end_us, task.start_us + task.duration_us);
    }
    measured.metrics.push_back({"device_us", as_stored(end_us - tasks.front().start_us)});
    return measured;
}

}  // namespace vpu
