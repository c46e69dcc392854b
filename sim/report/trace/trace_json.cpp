#include <fmt/compile.h>

#include <algorithm>
#include <cmath>

#include "sim/report/document.h"
#include "sim/report/trace/formats.h"

namespace vpu {
namespace {

/// Writes as it goes, because building a document would take many times as long as the simulation.
class TraceJsonWriter {
public:
    explicit TraceJsonWriter(const Trace& trace) : trace_(trace), rows_(trace) {
        for (const std::string& text : trace.texts.all()) quoted_.push_back(on_one_line(text));
    }

    std::string write() && {
        constexpr std::size_t ample_bytes_per_slice = 1024;
        text_.reserve(trace_.slices.size() * ample_bytes_per_slice);
        text_ += R"({"traceEvents":[)";
        name_tracks();
        for (const Trace::Index slice : rows_.slices_by_start) write_slice(slice);
        for (std::size_t flow = 0; flow < trace_.flows.size(); ++flow) write_flow(flow);
        for (const Trace::Counter& counter : trace_.counters) write_counter(counter);
        if (text_.ends_with(',')) text_.pop_back();
        text_ += "\n],\n";
        if (!trace_.statistics.empty()) {
            text_ += R"("taskStatistics":)";
            write_args(trace_.statistics);
            text_ += ",\n";
        }
        if (trace_.clock_mhz)
            text_ += fmt::format(R"("workpoint":{{"freq":{},"status":"SIM"}},)", *trace_.clock_mhz);
        text_ += "\"displayTimeUnit\":\"ns\"}\n";
        return std::move(text_);
    }

private:
    // Perfetto takes process and thread 0 for the idle task, and a thread with its process's id for the main
    // one.
    static std::size_t pid_of(std::size_t group) { return group + 1; }
    [[nodiscard]] std::size_t tid_of(std::size_t row) const { return pid_of(trace_.groups.size()) + row; }
    [[nodiscard]] const std::string& quoted(TextId text) const {
        return quoted_[static_cast<std::size_t>(text)];
    }

    template <typename Format, typename... Values>
    void put(const Format& format, const Values&... values) {
        piece_.clear();
        fmt::format_to(fmt::appender(piece_), format, values...);
        text_.append(piece_.data(), piece_.size());
    }

    void put_us(std::string_view key, std::int64_t ns) {
        put(FMT_COMPILE(R"(,"{}":{}.{:03})"), key, ns / 1000, ns % 1000);
    }

    /// Leaves the event open for further fields.
    void begin_event(char phase, std::string_view quoted_name, std::size_t group) {
        put(FMT_COMPILE("\n{{\"name\":{},\"ph\":\"{}\",\"pid\":{}"), quoted_name, phase, pid_of(group));
    }

    void begin_on_row(char phase, std::string_view quoted_name, std::size_t row) {
        begin_event(phase, quoted_name, trace_.tracks[rows_.track_of_row[row]].group);
        put(FMT_COMPILE(R"(,"tid":{})"), tid_of(row));
    }

    void end_event(std::span<const Trace::Arg> args) {
        text_ += R"(,"args":)";
        write_args(args);
        text_ += "},";
    }

    void end_event(const Trace::Arg& only_arg) { end_event({&only_arg, 1}); }

    void write_args(std::span<const Trace::Arg> args) {
        text_ += '{';
        for (const Trace::Arg& arg : args) {
            text_.append(&arg == args.data() ? "\"" : ",\"").append(arg.key).append("\":");
            if (const auto* text = std::get_if<TextId>(&arg.value))
                text_ += quoted(*text);
            else if (const auto* count = std::get_if<std::int64_t>(&arg.value))
                put(FMT_COMPILE("{}"), *count);
            else if (const double real = std::get<double>(arg.value); std::isfinite(real))
                put(FMT_COMPILE("{}"), real);
            else
                text_ += "null";
        }
        text_ += '}';
    }

    void name_tracks() {
        for (std::int64_t group = 0; group < std::ssize(trace_.groups); ++group) {
            begin_event('M', R"("process_name")", group);
            end_event({"name", trace_.groups[group]});
            begin_event('M', R"("process_sort_index")", group);
            end_event({"sort_index", group});
        }
        for (std::int64_t row = 0; row < std::ssize(rows_.track_of_row); ++row) {
            begin_on_row('M', R"("thread_name")", row);
            end_event({"name", trace_.tracks[rows_.track_of_row[row]].name});
            begin_on_row('M', R"("thread_sort_index")", row);
            end_event({"sort_index", row});
        }
    }

    void write_slice(Trace::Index index) {
        const Trace::Slice& slice = trace_.slices[index];
        begin_on_row('X', quoted(slice.name), rows_.row_of_slice[index]);
        text_.append(R"(,"cat":)").append(quoted(slice.category));
        put_us("ts", trace_ns(slice.start));
        put_us("dur", trace_ns(slice.end) - trace_ns(slice.start));
        end_event(trace_.args_of(slice));
    }

    /// Each end of a flow binds to the slice around its time.
    void write_flow(std::size_t index) {
        const auto write_end = [&](char phase, Trace::Index slice, std::int64_t ns) {
            begin_on_row(phase, R"("flow")", rows_.row_of_slice[slice]);
            put_us("ts", ns);
            put(FMT_COMPILE(R"(,"cat":"flow","id":{},"bp":"e"}},)"), index + 1);
        };
        const Trace::Flow& flow = trace_.flows[index];
        const Trace::Slice& from = trace_.slices[flow.from];
        const std::int64_t arrival = trace_ns(trace_.slices[flow.to].start);
        write_end('s', flow.from, std::max(trace_ns(from.start), std::min(trace_ns(from.end) - 1, arrival)));
        write_end('f', flow.to, arrival);
    }

    void write_counter(const Trace::Counter& counter) {
        for (const Sample& sample : counter.samples) {
            begin_event('C', quoted(counter.name), counter.group);
            put_us("ts", trace_ns(sample.time));
            end_event({counter.unit, sample.value});
        }
    }

    const Trace& trace_;
    TraceRows rows_;
    std::vector<std::string> quoted_;  ///< by `TextId`
    fmt::memory_buffer piece_;
    std::string text_;
};

}  // namespace

std::string to_trace_json(const Trace& trace) { return TraceJsonWriter(trace).write(); }

}  // namespace vpu
