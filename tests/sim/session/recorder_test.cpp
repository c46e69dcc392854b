#include "sim/session/recorder.h"
#include <catch2/catch.hpp>

namespace vpu::test {

namespace {

void record_task(Recorder& recorder, std::uint32_t inference, double start_us, double end_us) {
    recorder.record(
        TaskEvent{.inference = inference, .id = 1, .start = from_us(start_us), .end = from_us(end_us)});
}

void record_inference(Recorder& recorder, std::uint32_t inference, double start_us, double end_us) {
    record_task(recorder, inference, start_us, end_us);
    recorder.record(
        InferenceEvent{.inference = inference, .submitted = from_us(start_us), .completed = from_us(end_us)});
}

}  // namespace

TEST_CASE("the recorder keeps the last warm inference and the first one's latency") {
    Recorder recorder(1, 3);
    record_inference(recorder, 0, 0, 500);
    record_inference(recorder, 1, 500, 600);
    record_inference(recorder, 2, 600, 700);
    RunResult result;
    recorder.finish(result);

    REQUIRE(result.timeline.tasks.size() == 1);
    CHECK(result.timeline.tasks[0].inference == 2);
    CHECK(to_us(result.first.end_to_end) == 500);
    CHECK(to_us(result.simulated) == 700);
    CHECK(result.throughput_fps == 10'000);
    CHECK(result.notices.empty());
}

TEST_CASE("the recorder leaves filling and emptying out of the throughput") {
    Recorder recorder(2, 8);
    for (std::uint32_t i = 0; i < 8; ++i)
        record_inference(recorder, i, 1000 * i, 1000 * i + (i == 4 || i == 5 ? 200 : 900));
    RunResult result;
    recorder.finish(result);
    CHECK(result.throughput_fps == 10'000);
    CHECK(result.timeline.inference.inference == 5);
}

TEST_CASE("the firmware's work is cut off at the final barrier") {
    Recorder recorder(1, 1);
    recorder.record(TaskEvent{.id = 1, .start = 60, .end = 130, .busy = 70});
    recorder.record(TaskEvent{.id = 2, .start = 130, .end = 150, .busy = 20});
    recorder.record(InferenceEvent{.device_end = 100, .completed = 200});
    RunResult result;
    recorder.finish(result);

    const auto times = [](const TaskEvent& task) { return std::vector{task.start, task.end, task.busy}; };
    CHECK(times(result.timeline.tasks.at(0)) == std::vector<Picoseconds>{60, 100, 40});
    CHECK(times(result.timeline.tasks.at(1)) == std::vector<Picoseconds>{100, 100, 0});
}

TEST_CASE("the recorder says when a run is too short for a steady state") {
    Recorder recorder(1, 1);
    record_inference(recorder, 0, 0, 500);
    RunResult result;
    recorder.finish(result);
    CHECK(result.throughput_fps == 2000);
    CHECK(result.notices.size() == 1);
}

TEST_CASE("the recorder keeps no task of an earlier inference") {
    const bool stalls = GENERATE(false, true);
    Recorder recorder(1, 2);
    recorder.record(TaskEvent{.id = 2});
    record_inference(recorder, 0, 0, 500);
    stalls ? record_task(recorder, 1, 500, 600) : record_inference(recorder, 1, 500, 600);
    RunResult result;
    if (stalls) result.stall = {"stalled"};
    recorder.finish(result);
    CHECK(result.timeline.tasks.size() == 1);
}

TEST_CASE("the recorder gives the inference that stalled whichever it is") {
    const std::uint32_t stalled = GENERATE(0, 1, 5, 7);
    Recorder recorder(2, 8);
    for (std::uint32_t i = 0; i < stalled; ++i) record_inference(recorder, i, i, i + 1);
    record_task(recorder, stalled, 10, 30);
    RunResult result{.stall = {"stalled"}};
    recorder.finish(result);

    CHECK(result.timeline.inference.inference == stalled);
    CHECK(result.timeline.tasks.size() == 1);
    CHECK(to_us(latencies_of(result.timeline.inference).device) == 20);
}

}  // namespace vpu::test
