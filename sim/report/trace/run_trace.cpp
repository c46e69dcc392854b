#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "sim/analysis/data_flow.h"
#include "sim/report/trace/counters.h"
#include "sim/report/trace/formats.h"
#include "sim/report/trace/statistics.h"
#include "sim/report/trace/task_args.h"

namespace vpu {
namespace {

/// As Intel's traces write a layer's times: `58us 216ns`.
std::string us_and_ns(Picoseconds time) {
    const std::int64_t ns = trace_ns(time);
    return fmt::format("{}us {}ns", ns / 1000, ns % 1000);
}

struct EngineTrack {
    Trace::Index track = 0;
    TextId name{}, category{};
};

/// The parts of a package share these too. Names would not do, since a tile's SHAVEs have one.
struct EngineTracks {
    std::map<Engine, EngineTrack> of_tasks, of_invariants;
};

/// Adds one blob's inference to a trace.
class RunTracer {
public:
    RunTracer(const BlobReport& report, const Report& whole, Trace& trace, EngineTracks& engines)
        : report_(report),
          whole_(whole),
          trace_(trace),
          task_tracks_(engines.of_tasks),
          invariant_tracks_(engines.of_invariants),
          timeline_(report.run.timeline),
          analysis_(report.analysis),
          flow_(trace_data_flow(report.blob, timeline_)) {
        for (const Layer& layer : analysis_.layers) layer_names_.push_back(text(layer.name));

        const Index inference = trace_.add_group("Inference");
        add_request(inference);
        add_critical_path(inference);
        add_engines();
        add_tasks();
        add_invariants();
        add_counters();
        add_layers();
        add_barriers();
    }

private:
    using Index = Trace::Index;

    TextId text(std::string_view text) { return trace_.texts.add(text); }

    Index add_slice(Index track, TextId name, TextId category, Picoseconds start, Picoseconds end) {
        return trace_.add_slice(track, name, category, start + report_.shift, end + report_.shift);
    }

    [[nodiscard]] TextId layer_name_of(std::size_t task) const {
        return layer_names_[analysis_.labels[task].layer];
    }

    /// Work that only serves the schedule says what it does; all other work bears its layer's name.
    TextId name_of(std::size_t task) {
        const auto& work = timeline_.tasks[task].work;
        if (const auto* firmware = std::get_if<FirmwareWork>(&work)) return text(name(firmware->step));
        if (const auto* dma = std::get_if<DmaWork>(&work); dma != nullptr && dma->role != DmaRole::data)
            return text(name(dma->role));
        return layer_name_of(task);
    }

    void add_request(Index group) {
        const InferenceEvent& inference = timeline_.inference;
        const bool stalled = !report_.run.stall.empty();
        const Index track = trace_.shared_track(group, "Request");
        add_slice(track, text(stalled ? "device (stalled)" : "device"), text("Inference"),
                  inference.device_start, device_end_of(timeline_));
        trace_.add_text("Network", report_.blob.network);
        trace_.add_text("Chip", report_.run.chip.name);
        for (const Trace::Arg& statistic : task_statistics(report_)) trace_.add_arg(statistic);
        add_lines("Notices", whole_.result.notices);
        add_lines("Stall", report_.run.stall);
        if (stalled || whole_.result.generation) return;

        // Viewers have no time before 0, which is where a lone blob starts on the device.
        const bool wraps = !whole_.result.joined;
        const Index next = wraps ? trace_.add_track(group, "Next request") : track;
        for (const HostSpan& span : inference.host) {
            if (span.end == span.start) continue;
            const bool precedes = wraps && span.start < inference.device_start;
            const Picoseconds shift = precedes ? inference.completed - inference.submitted : 0;
            add_slice(precedes ? next : track, text(span.item), text("Host"), span.start + shift,
                      span.end + shift);
            trace_.add_text("Level", name(span.level));
        }
    }

    void add_lines(std::string_view key, const std::vector<std::string>& lines) {
        std::string all;
        for (const std::string& line : lines) all.append(all.empty() ? "" : "\n").append(line);
        if (!all.empty()) trace_.add_text(key, all);
    }

    void add_critical_path(Index group) {
        const Index track = trace_.shared_track(group, "Critical path");
        const TextId category = text("Critical path");
        for (const PathSegment& segment : analysis_.path) {
            if (segment.end == segment.start) continue;
            const TaskEvent& task = timeline_.tasks[segment.task];
            add_slice(track, layer_name_of(segment.task), category, segment.start, segment.end);
            trace_.add_text("Engine", name(task.engine));
            trace_.add_text("Purpose", name(analysis_.labels[segment.task].purpose));
            if (!task.bound.empty()) trace_.add_text("Bottleneck", task.bound);
            trace_.add_count("Task", task.id);
        }
    }

    Index cluster(int tile) { return trace_.add_group(fmt::format("Cluster ({})", tile)); }

    Index group_of(Engine engine) {
        if (engine.kind == EngineKind::firmware) return firmware_group_;
        return engine.kind == EngineKind::dma ? dma_group_ : cluster(engine.unit);
    }

    void add_engines() {
        firmware_group_ = trace_.add_group("Firmware");
        dma_group_ = trace_.add_group("DMA");
        for (const EngineUse& use : analysis_.totals.engines) {
            const Engine engine = use.engine;
            if (task_tracks_.contains(engine)) continue;
            const auto add = [&](std::string_view track, std::string_view category) {
                return EngineTrack{trace_.add_track(group_of(engine), track), text(name(engine)),
                                   text(category)};
            };
            if (engine.kind == EngineKind::dpu) {
                invariant_tracks_[engine] = add("DPU", "DPU");
                task_tracks_[engine] = add("DPU Variants", "DPU");
            } else if (engine.kind == EngineKind::shave) {
                task_tracks_[engine] = add("Shave", "Shave");
            } else {
                task_tracks_[engine] = add(name(engine), engine.kind == EngineKind::dma ? "DMA" : "Firmware");
            }
        }
    }

    void add_tasks() {
        first_task_slice_ = trace_.slices.size();
        for (std::size_t i = 0; i < timeline_.tasks.size(); ++i) {
            const TaskEvent& task = timeline_.tasks[i];
            const EngineTrack& engine = task_tracks_.at(task.engine);
            add_slice(engine.track, name_of(i), engine.category, task.start, task.end);
            trace_.add_arg({"Layer", layer_name_of(i)});
            trace_.add_text("Purpose", name(analysis_.labels[i].purpose));
            trace_.add_arg({"Engine", engine.name});
            add_task_args(trace_, task);
        }
    }

    void add_invariants() {
        std::vector<Index> slice_of(flow_.steps.size());
        for (std::size_t i = 0; i < timeline_.tasks.size(); ++i) {
            const TaskEvent& task = timeline_.tasks[i];
            if (!std::holds_alternative<DpuWork>(task.work)) continue;
            const StepIndex step = flow_.step_of[i];
            if (flow_.steps[step].task == &task) {
                const EngineTrack& engine = invariant_tracks_.at(task.engine);
                slice_of[step] =
                    add_slice(engine.track, layer_name_of(i), engine.category, task.start, task.end);
                add_invariant_args(trace_, flow_.steps[step]);
            }
            Picoseconds& end = trace_.slices[slice_of[step]].end;
            end = std::max(end, task.end + report_.shift);
        }
    }

    void add_counters() {
        const Picoseconds start = timeline_.inference.device_start + report_.shift;
        trace_.add_counter(dma_group_, "DDR bandwidth", "GB/s", ddr_bandwidth_gb_s(report_.run), start);
        trace_.add_counter(trace_.add_group("Inference"), "Power", "W", power_w(report_.run), start);
        int tile = 0;
        for (const std::vector<Sample>& samples : live_cmx_bytes(report_.blob, timeline_, flow_))
            trace_.add_counter(cluster(tile++), "Live CMX", "bytes", samples, start);
        for (const auto& [reader, samples] : fifo_levels(timeline_))
            trace_.add_counter(group_of(reader), name(reader) + " FIFO depth", "pointers", samples, start);
    }

    void add_layers() {
        const Index track = trace_.shared_track(trace_.add_group("Layers"), "Layers");
        for (const Layer& layer : analysis_.layers) {
            add_slice(track, text(layer.name), text("Layer"), layer.start, layer.end);
            const Usage& usage = layer.usage;
            trace_.add_text("Layer type", layer.type);
            if (usage.dpu != 0) trace_.add_text("DPU time", us_and_ns(usage.dpu));
            if (usage.shave != 0) trace_.add_text("Shave time", us_and_ns(usage.shave));
            if (usage.dma != 0) trace_.add_text("DMA time", us_and_ns(usage.dma));
            trace_.add_us("Latency us", layer.latency);
            trace_.add_text("Bottleneck", layer.bound);
            trace_.add_count("MACs", usage.macs);
            trace_.add_count("DDR bytes", static_cast<std::int64_t>(usage.ddr_bytes));
        }
    }

    /// A barrier is closed while it has producers, and then open while it has consumers.
    void add_barriers() {
        std::map<int, std::vector<const BarrierEvent*>> histories;
        for (const BarrierEvent& event : timeline_.barriers) histories[event.barrier].push_back(&event);

        const Index group = trace_.add_group("Barriers");
        const TextId category = text("Barrier"), closed = text("closed"), open = text("open");
        for (const auto& [barrier, history] : histories) {
            const Index track = trace_.shared_track(group, fmt::format("Barrier {}", barrier));
            const auto add_phase = [&](const BarrierEvent& first, Picoseconds end) {
                if (first.producers == 0 && first.consumers == 0) return;
                add_slice(track, first.producers > 0 ? closed : open, category, first.time, end);
                trace_.add_count("Use", first.use);
                trace_.add_count("Producers", first.producers);
                trace_.add_count("Consumers", first.consumers);
            };
            const BarrierEvent* phase = history.front();
            for (const BarrierEvent* event : history) {
                const bool is_consumed = event->change == BarrierEvent::Change::consumed;
                if (is_consumed && phase->change == BarrierEvent::Change::produced)
                    add_flow(phase->by, event->by);
                const int left = is_consumed ? event->consumers : event->producers;
                if (event == phase || (left > 0 && event->change != BarrierEvent::Change::programmed))
                    continue;
                add_phase(*phase, event->time);
                phase = event;
            }
            add_phase(*phase, device_end_of(timeline_));
        }
    }

    void add_flow(TaskId producer, TaskId consumer) {
        const TaskEvent* from = timeline_.find(producer);
        const TaskEvent* to = timeline_.find(consumer);
        if (from == nullptr || to == nullptr) return;  // a stall cut it short
        const auto slice_of = [&](const TaskEvent* task) {
            return first_task_slice_ + static_cast<Index>(task - timeline_.tasks.data());
        };
        trace_.flows.push_back({slice_of(from), slice_of(to)});
    }

    const BlobReport& report_;
    const Report& whole_;
    Trace& trace_;
    std::map<Engine, EngineTrack>&task_tracks_, &invariant_tracks_;
    const Timeline& timeline_;
    const Analysis& analysis_;
    DataFlow flow_;
    std::vector<TextId> layer_names_;
    Index firmware_group_ = 0, dma_group_ = 0, first_task_slice_ = 0;
};

/// The parts of a package, and the copies between them.
void add_parts(const Report& report, Trace& trace) {
    const Trace::Index model = trace.add_group("Model"), npu = trace.add_track(model, "NPU (simulated)"),
                       cpu = trace.add_track(model, "CPU (measured)"),
                       copies = trace.add_track(model, "Copies (measured)");
    const auto add = [&](Trace::Index track, const std::string& name, Picoseconds start, Picoseconds time) {
        const char* kind = track == npu ? "simulated" : "measured";
        trace.add_slice(track, trace.texts.add(name), trace.texts.add(kind), start, start + time);
        trace.add_text("Time", kind);
    };
    const auto add_copies = [&](const std::string& name, const Copies& made, Picoseconds start) {
        if (made.time == 0) return;
        add(copies, name, start, made.time);
        trace.add_count("Bytes", static_cast<std::int64_t>(made.bytes));
    };
    for (std::size_t number = 0; number < report.result.parts.size(); ++number) {
        const PartResult& part = report.result.parts[number];
        if (!part.time) continue;
        add(part.npu ? npu : cpu,
            fmt::format("part {}: {}", number, fmt::join(report.model().operators_of(number), ", ")),
            part.start, *part.time);
        std::string nodes;
        for (const PlacedNode& node : report.model().nodes) {
            if (!part.npu && node.runs && node.part == number)
                nodes += fmt::format("{}: {}\n", node.name, node.reason);
        }
        if (!nodes.empty()) trace.add_text("Nodes", nodes);
        add_copies(fmt::format("to part {}", number), part.in, part.start - part.in.time);
        add_copies(fmt::format("from part {}", number), part.out, part.start + *part.time);
    }
}

/// Every call of a generation, though the engines' tracks show only the first of each blob.
void add_calls(const Report& report, Trace& trace) {
    const Trace::Index model = trace.add_group("Model"), phases = trace.add_track(model, "Phases"),
                       npu = trace.add_track(model, "NPU"), host = trace.add_track(model, "Host");
    const Generation& generation = report.result.generation.value();
    Picoseconds start = 0;
    for (const GenerationPhase& phase : generation.phases) {
        trace.add_slice(phases, trace.texts.add(phase.name), trace.texts.add("Phase"), start,
                        start + phase.time);
        start += phase.time;
    }
    for (const GenerationSpan& span : generation.spans) {
        const auto* part = std::get_if<std::uint32_t>(&span.what);
        const std::string_view name =
            part != nullptr ? std::string_view(report.model().parts[*part].blob->network)
                            : host_work_names.at(static_cast<std::size_t>(std::get<HostWork>(span.what)));
        trace.add_slice(part != nullptr ? npu : host, trace.texts.add(name),
                        trace.texts.add(part != nullptr ? "Call" : "Host"), span.start, span.end);
        trace.add_count("Token", span.token);
    }
}

}  // namespace

Trace trace_of(const Report& report) {
    if (const auto& scenario = report.request.workload.scenario)
        return trace_of(*scenario, report.result.deployment.value().log);
    const std::vector<BlobReport> blobs = report.blobs();
    Trace trace;
    if (report.result.generation) {
        add_calls(report, trace);
    } else if (report.model().is_package) {
        add_parts(report, trace);
    } else {
        constexpr std::size_t ample_slices_per_task = 4, ample_args_per_task = 24;
        trace.slices.reserve(blobs.front().run.timeline.tasks.size() * ample_slices_per_task);
        trace.args.reserve(blobs.front().run.timeline.tasks.size() * ample_args_per_task);
        trace.statistics = task_statistics(blobs.front());
        trace.clock_mhz = blobs.front().run.chip.dpu_clock_mhz;
    }
    EngineTracks engines;
    for (const BlobReport& blob : blobs) const RunTracer added(blob, report, trace, engines);
    return trace;
}

}  // namespace vpu
