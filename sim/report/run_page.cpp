#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "sim/report/json.h"
#include "sim/report/trace/counters.h"

namespace vpu {
namespace {

std::string waited_for(const Release& release) {
    switch (release.wait) {
        case Wait::engine: return "its engine";
        case Wait::barrier:
            return release.barrier < 0 ? "a barrier" : fmt::format("barrier {}", release.barrier);
        case Wait::enqueue: return "its enqueue";
        case Wait::descriptor: return "its descriptor";
        default: return "";
    }
}

/// Arrays, because field names would double the size of a long timeline.
Document task_rows(const BlobReport& report) {
    const Timeline& timeline = report.run.timeline;
    const std::vector<EngineUse>& engines = report.analysis.totals.engines;
    const Picoseconds zero = timeline.inference.device_start;
    Document rows = Document::array();
    for (std::size_t index = 0; index < timeline.tasks.size(); ++index) {
        const TaskEvent& task = timeline.tasks[index];
        const TaskLabel& label = report.analysis.labels[index];
        const auto engine = std::ranges::find(engines, task.engine, &EngineUse::engine) - engines.begin();
        const TaskEvent* releaser = timeline.find(task.release.by);
        rows.push_back({engine, label.layer, name(label.purpose), task.start - zero, task.end - zero,
                        task.busy, describe(task), task.bound, waited_for(task.release),
                        releaser == nullptr ? -1 : releaser - timeline.tasks.data()});
    }
    return rows;
}

Document path_rows(const BlobReport& report) {
    const Picoseconds zero = report.run.timeline.inference.device_start;
    Document rows = Document::array();
    for (const PathSegment& segment : report.analysis.path)
        rows.push_back({segment.task, segment.start - zero, segment.end - zero});
    return rows;
}

/// One DPU's peak for each data type that the blob multiplies in, lowest first.
std::set<double> dpu_peaks(const Timeline& timeline) {
    std::set<double> peaks;
    for (const TaskEvent& task : timeline.tasks) {
        const auto* dpu = std::get_if<DpuWork>(&task.work);
        if (dpu != nullptr && dpu->effort->macs > 0) peaks.insert(dpu->effort->peak_macs_per_us);
    }
    return peaks;
}

/// What decides whether a tensor has to leave CMX.
std::vector<Sample> fullest_tile_bytes(const BlobReport& report) {
    const Timeline& timeline = report.run.timeline;
    const auto tiles = live_cmx_bytes(report.blob, timeline, trace_data_flow(report.blob, timeline));
    std::vector<std::pair<Sample, std::size_t>> changes;
    for (std::size_t tile = 0; tile < tiles.size(); ++tile) {
        for (const Sample& sample : tiles[tile]) changes.emplace_back(sample, tile);
    }
    std::ranges::stable_sort(changes, {}, [](const auto& change) { return change.first.time; });
    std::vector<double> live(tiles.size());
    std::vector<Sample> fullest;
    for (const auto& [sample, tile] : changes) {
        live[tile] = sample.value;
        add_sample(fullest, sample.time, std::ranges::max(live));
    }
    return fullest;
}

Document sample_rows(const std::vector<Sample>& samples) {
    Document rows = Document::array();
    for (const auto& [time, value] : samples) rows.push_back({time, to_thousandths(value)});
    return rows;
}

}  // namespace

Document run_page_data(const Report& report) {
    const BlobReport own = report.blobs().front();
    return {{"report", model_json(report)},
            {"details",
             {{"tasks", task_rows(own)},
              {"path", path_rows(own)},
              {"ddr_gb_s", sample_rows(ddr_bandwidth_gb_s(own.run))},
              {"cmx_bytes", sample_rows(fullest_tile_bytes(own))},
              {"cmx_capacity_bytes", std::int64_t{report.request.workload.chip.cmx.size_kib} * 1024},
              {"power_w", sample_rows(power_w(own.run))},
              {"dpu_peaks_macs_per_us", dpu_peaks(own.run.timeline)}}}};
}

}  // namespace vpu
