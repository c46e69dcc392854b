#include "sim/report/trace/vcd.h"

#include <algorithm>

#include "sim/report/trace/counters.h"
#include "sim/report/trace/task_args.h"
#include "sim/report/trace/waveform.h"

namespace vpu {
namespace {

class WaveformTracer {
public:
    explicit WaveformTracer(const Report& report)
        : report_(report), timeline_(report.run.timeline), signals_(report), waveform_(signals_.all) {
        for (const Layer& layer : report.analysis.layers) layer_names_.push_back(waveform_.text(layer.name));
        trace_inference();
        trace_engines();
        trace_interrupts();
        trace_barriers();
        trace_counter(signals_.ddr_gb_s, ddr_bandwidth_gb_s(report_.run));
        for (const auto& [reader, levels] : fifo_levels(timeline_))
            trace_counter(signals_.fifo_levels.at(reader), levels);
    }

    [[nodiscard]] std::string dump() const { return waveform_.dump(); }

private:
    void set(Signals::Index signal, Picoseconds time, double value) {
        waveform_.set(signal, time - timeline_.inference.device_start, value);
    }

    [[nodiscard]] double layer_of(std::size_t task) const {
        return layer_names_[report_.analysis.labels[task].layer];
    }

    void trace_inference() {
        const Picoseconds end = device_end_of(timeline_);
        set(signals_.running, timeline_.inference.device_start, 1);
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
        for (const Sample& sample : samples) waveform_.set(signal, sample.time, sample.value);
    }

    const Report& report_;
    const Timeline& timeline_;
    Signals signals_;
    Waveform waveform_;
    double idle_ = waveform_.text("idle");
    std::vector<double> layer_names_;
};

}  // namespace

std::string to_vcd(const Report& report) { return WaveformTracer(report).dump(); }

}  // namespace vpu
