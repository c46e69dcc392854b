#include "sim/report/trace/trace.h"

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "sim/analysis/data_flow.h"
#include "sim/analysis/test_schedule.h"
#include "sim/report/trace/counters.h"
#include "sim/report/trace/formats.h"

namespace vpu {
namespace {

using Samples = std::vector<Sample>;

TEST_CASE("a slice takes the first row of its track that is free") {
    Trace trace;
    const Trace::Index group = trace.add_group("group");
    trace.add_track(group, "empty");
    const Trace::Index track = trace.add_track(group, "busy");
    const TextId name = trace.texts.add("slice");
    trace.add_slice(track, name, name, 10, 30);
    trace.add_slice(track, name, name, 5, 20);
    trace.add_slice(track, name, name, 0, 10);

    const TraceRows rows(trace);
    CHECK(rows.track_of_row == std::vector<Trace::Index>{0, 1, 1});
    CHECK(rows.row_of_slice == std::vector<Trace::Index>{1, 2, 1});
    CHECK(rows.slices_by_start == std::vector<Trace::Index>{2, 1, 0});
}

TEST_CASE("an empty trace is valid JSON") {
    CHECK(nlohmann::json::parse(to_trace_json(Trace{})).at("traceEvents").empty());
}

TEST_CASE("any bytes stay text") {
    const std::string bytes = "a\n$end \xff";
    Trace trace;
    trace.add_group(bytes);
    CHECK(nlohmann::json::parse(to_trace_json(trace))["traceEvents"][0]["args"]["name"] == "a\n$end \\xff");

    Waveform waveform;
    waveform.set(waveform.add("top", "name", Signal::Type::text), 7, waveform.text(bytes));
    CHECK_THAT(waveform.dump(), Catch::EndsWith("#7\nsa\\012\\044end\\040\\134xff A\n"));
}

TEST_CASE("a series keeps the last value of an instant, and only changes") {
    Samples samples;
    for (const Sample sample : Samples{{5, 1}, {5, 2}, {7, 2}, {8, 3}, {8, 2}, {9, 0}})
        add_sample(samples, sample.time, sample.value);
    CHECK(samples == Samples{{0, 0}, {5, 2}, {9, 0}});
}

TEST_CASE("bytes are live from their writer's start to their last reader's end") {
    TestSchedule schedule;
    const auto cmx = [](std::uint32_t buffer) { return TestSchedule::cmx(buffer); };
    schedule.copy(schedule.input(), cmx(0), 100);
    schedule.kernel("relu", cmx(0), cmx(1), 100);
    schedule.kernel("in place", cmx(1), cmx(1), 100);
    schedule.copy(cmx(1), schedule.output(), 100);

    const Timeline& timeline = schedule.run.timeline;
    const auto tiles = live_cmx_bytes(schedule.blob, timeline, trace_data_flow(schedule.blob, timeline));
    CHECK(tiles.at(0) ==
          Samples{{0, 0}, {from_us(1), 100}, {from_us(2), 200}, {from_us(3), 100}, {from_us(5), 0}});
    CHECK(tiles.at(1) == Samples{{0, 0}});
}

TEST_CASE("the DDR bandwidths of simultaneous transfers add up, and queue above the peak") {
    TestSchedule schedule;
    const auto stream = [&](Location from, Location to, double start_us, double end_us) {
        DmaWork& work = schedule.copy(from, to, 4000);
        work.stream_start = TestSchedule::device_start + from_us(start_us);
        work.stream_end = TestSchedule::device_start + from_us(end_us);
    };
    stream(schedule.input(), TestSchedule::cmx(0), 1, 3);
    stream(schedule.input(), schedule.scratch(), 2, 3);
    stream(TestSchedule::cmx(0), TestSchedule::cmx(1), 3, 4);
    schedule.run.chip.ddr_bandwidth_gb_s = 100;
    CHECK(ddr_bandwidth_gb_s(schedule.run) ==
          Samples{{0, 0}, {from_us(1), 2}, {from_us(2), 10}, {from_us(3), 0}});
    schedule.run.chip.ddr_bandwidth_gb_s = 4;
    CHECK(ddr_bandwidth_gb_s(schedule.run) ==
          Samples{{0, 0}, {from_us(1), 2}, {from_us(2), 4}, {from_us(4.5), 0}});
}

TEST_CASE("the layout lies beside the dump, and never replaces it") {
    CHECK(gtkwave_layout_path("out/run.4000.vcd") == "out/run.4000.gtkw");
    CHECK(gtkwave_layout_path("out.d/run") == "out.d/run.gtkw");
    CHECK(gtkwave_layout_path("run.gtkw") == "run.gtkw.gtkw");
}

}  // namespace
}  // namespace vpu
