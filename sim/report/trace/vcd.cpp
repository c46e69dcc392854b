#include <algorithm>

#include "sim/report/trace/counters.h"
#include "sim/report/trace/formats.h"
#include "sim/report/trace/task_args.h"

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

/// The signals of a model's waveform, in the scopes of the modules that they belong to.
struct Signals {
    using Index = Waveform::Index;

    struct OfEngine {
        Index busy, state, task, layer;
    };
    struct OfBarrier {
        Index producers, consumers, open;
    };

    Signals(const Report& report, Waveform& waveform) {
        using enum Signal::Type;
        waveform.begin_group("Inference", true);
        running = waveform.add("npu", "running", bit);
        critical_layer = waveform.add("npu", "critical_layer", text);
        ddr_gb_s = waveform.add("npu.ddr_port", "bandwidth_gb_s", real);
        waveform.begin_group("Interrupts", true);
        interrupt = waveform.add(scope_of(Engine{}), "interrupt", bit);
        interrupt_count = waveform.add(scope_of(Engine{}), "interrupt_count", integer);
        host_interrupt = waveform.add("npu", "host_interrupt", bit);
        for (const EngineUse& use : report.result.analysis().totals.engines) {
            const std::string scope = scope_of(use.engine);
            waveform.begin_group(name(use.engine), use.tasks > 0 && (use.engine.unit == 0 ||
                                                                     use.engine.kind == EngineKind::dma));
            engines[use.engine] = {waveform.add(scope, "busy", bit), waveform.add(scope, "state", text),
                                   waveform.add(scope, "task", integer), waveform.add(scope, "layer", text)};
        }
        for (const BlobReport& blob : report.blobs()) {
            for (const FifoEvent& event : blob.run.timeline.fifos) fifo_levels.try_emplace(event.reader);
            for (const BarrierEvent& event : blob.run.timeline.barriers) barriers.try_emplace(event.barrier);
        }
        waveform.begin_group("FIFO levels", false);
        for (auto& [reader, level] : fifo_levels)
            level = waveform.add("npu.pe_0.fifos." + identifier(reader), "level", integer);
        waveform.begin_group("Barriers", false);
        for (auto& [number, barrier] : barriers) {
            const std::string scope = fmt::format("npu.pe_0.barriers.barrier_{}", number);
            barrier = {waveform.add(scope, "producers", integer), waveform.add(scope, "consumers", integer),
                       waveform.add(scope, "open", bit)};
        }
    }

    Index running = 0, critical_layer = 0, ddr_gb_s = 0, interrupt = 0, interrupt_count = 0,
          host_interrupt = 0;
    std::map<Engine, OfEngine> engines;
    std::map<Engine, Index> fifo_levels;  ///< of the FIFOs that are used
    std::map<int, OfBarrier> barriers;    ///< those that are used
};

/// Adds one blob's inference to a waveform.
class WaveformTracer {
public:
    WaveformTracer(const BlobReport& report, const Signals& signals, Waveform& waveform)
        : report_(report), timeline_(report.run.timeline), signals_(signals), waveform_(waveform) {
        for (const Layer& layer : report.analysis.layers) layer_names_.push_back(waveform_.text(layer.name));
        trace_inference();
        trace_engines();
        trace_interrupts();
        trace_barriers();
        trace_counter(signals_.ddr_gb_s, ddr_bandwidth_gb_s(report_.run));
        for (const auto& [reader, levels] : fifo_levels(timeline_))
            trace_counter(signals_.fifo_levels.at(reader), levels);
    }

private:
    void set(Signals::Index signal, Picoseconds time, double value) {
        waveform_.set(signal, time + report_.shift, value);
    }

    [[nodiscard]] double layer_of(std::size_t task) const {
        return layer_names_[report_.analysis.labels[task].layer];
    }

    void trace_inference() {
        const Picoseconds end = device_end_of(timeline_);
        set(signals_.running, timeline_.inference.device_start, 1);
        set(signals_.host_interrupt, timeline_.inference.device_start, 0);
        for (const PathSegment& segment : report_.analysis.path)
            set(signals_.critical_layer, segment.start, layer_of(segment.task));
        set(signals_.critical_layer, end, Waveform::no_text);
        if (!report_.run.stall.empty()) return;
        set(signals_.running, end, 0);
        set(signals_.host_interrupt, end, 1);
    }

    /// What an engine does while it has no task is known from the one that comes next.
    double state_before(const TaskEvent& task) {
        const Wait wait = task.release.wait;
        if (wait == Wait::nothing || wait == Wait::engine || task.engine.kind == EngineKind::firmware)
            return idle_;
        return waveform_.text(std::string("wait_").append(wait_name(wait)));
    }

    void rest(const Signals::OfEngine& engine, Picoseconds from, double state) {
        set(engine.busy, from, 0);
        set(engine.state, from, state);
        set(engine.task, from, no_task);
        set(engine.layer, from, Waveform::no_text);
    }

    /// Where the tasks of an engine overlap, the one that started last is the current one.
    void trace_engines() {
        std::map<Engine, Picoseconds> busy_until;
        for (const auto& [engine, ignored] : signals_.engines)
            busy_until[engine] = timeline_.inference.device_start;

        const double running = waveform_.text("running");
        for (std::size_t i = 0; i < timeline_.tasks.size(); ++i) {
            const TaskEvent& task = timeline_.tasks[i];
            const Signals::OfEngine& engine = signals_.engines.at(task.engine);
            Picoseconds& until = busy_until[task.engine];
            if (until < task.start) rest(engine, until, state_before(task));
            until = std::max(until, task.end);

            const auto* firmware = std::get_if<FirmwareWork>(&task.work);
            set(engine.busy, task.start, 1);
            set(engine.state, task.start,
                firmware != nullptr ? waveform_.text(name(firmware->step)) : running);
            set(engine.task, task.start, task.id);
            set(engine.layer, task.start, layer_of(i));
        }
        // After a stall, the timeline lacks the tasks that never ended.
        const double last_state = report_.run.stall.empty() ? idle_ : waveform_.text("stopped");
        for (const auto& [engine, until] : busy_until) rest(signals_.engines.at(engine), until, last_state);
    }

    void trace_interrupts() {
        int count = 0;
        for (const TaskEvent& task : timeline_.tasks) {
            const auto* firmware = std::get_if<FirmwareWork>(&task.work);
            if (firmware == nullptr || firmware->step != FirmwareStep::interrupt) continue;
            set(signals_.interrupt_count, task.start, ++count);
            set(signals_.interrupt, task.start, 1);
            set(signals_.interrupt, task.end, 0);
        }
    }

    void trace_barriers() {
        for (const BarrierEvent& event : timeline_.barriers) {
            const Signals::OfBarrier& barrier = signals_.barriers.at(event.barrier);
            set(barrier.producers, event.time, event.producers);
            set(barrier.consumers, event.time, event.consumers);
            set(barrier.open, event.time, event.producers == 0 && event.consumers > 0 ? 1 : 0);
        }
    }

    void trace_counter(Signals::Index signal, const std::vector<Sample>& samples) {
        for (const Sample& sample : samples)
            set(signal, timeline_.inference.device_start + sample.time, sample.value);
    }

    const BlobReport& report_;
    const Timeline& timeline_;
    const Signals& signals_;
    Waveform& waveform_;
    double idle_ = waveform_.text("idle");
    std::vector<double> layer_names_;
};

/// Letters and digits, and a number in front, since users' names may differ in nothing else.
std::string signal_name(std::size_t number, std::string text) {
    std::ranges::replace_if(
        text, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
    return fmt::format("n{}_{}", number, text);
}

/// A text signal for each row of a trace's tracks, and a real one for each counter.
Waveform waveform_of(const Trace& trace) {
    const TraceRows rows(trace);
    Waveform waveform;
    std::vector<Waveform::Index> signal_of_row(rows.track_of_row.size());
    for (Trace::Index group = 0; group < trace.groups.size(); ++group) {
        waveform.begin_group(trace.texts[trace.groups[group]], true);
        const auto add = [&](TextId name, Signal::Type type) {
            return waveform.add(signal_name(group, trace.texts[trace.groups[group]]),
                                signal_name(waveform.signals().size(), trace.texts[name]), type);
        };
        for (std::size_t row = 0; row < signal_of_row.size(); ++row) {
            if (const Trace::Track& track = trace.tracks[rows.track_of_row[row]]; track.group == group)
                signal_of_row[row] = add(track.name, Signal::Type::text);
        }
        for (const Trace::Counter& counter : trace.counters) {
            if (counter.group != group) continue;
            const Waveform::Index signal = add(counter.name, Signal::Type::real);
            for (const auto& [time, value] : counter.samples) waveform.set(signal, time, value);
        }
    }
    for (const Trace::Index index : rows.slices_by_start) {
        const Trace::Slice& slice = trace.slices[index];
        const Waveform::Index signal = signal_of_row[rows.row_of_slice[index]];
        waveform.set(signal, slice.start, waveform.text(trace.texts[slice.name]));
        waveform.set(signal, slice.end, Waveform::no_text);
    }
    return waveform;
}

}  // namespace

Waveform waveform_of(const Report& report) {
    if (report.result.deployment) return waveform_of(trace_of(report));
    Waveform waveform;
    const Signals signals(report, waveform);
    for (const BlobReport& blob : report.blobs()) const WaveformTracer added(blob, signals, waveform);
    return waveform;
}

}  // namespace vpu
