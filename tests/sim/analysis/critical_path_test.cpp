#include <catch2/catch.hpp>

#include "sim/analysis/test_schedule.h"

namespace vpu {
namespace {

Picoseconds sum_of_shares(const Analysis& analysis) {
    Picoseconds sum = 0;
    for (const Layer& layer : analysis.layers) sum += layer.latency;
    return sum;
}

TEST_CASE("the shares sum to the device latency, and a prefetch counts towards the layer that it feeds") {
    TestSchedule schedule;
    schedule.add_chain(1);
    const Analysis analysis = schedule.analysis();

    CHECK(names_of(analysis) == Names{"start-up", "input image", "conv 1x1 16->16 @4x4", "output scores"});
    CHECK(analysis.latencies.device == from_us(6));
    CHECK(sum_of_shares(analysis) == from_us(6));
    CHECK(analysis.layers[2].latency == from_us(3));
    CHECK(analysis.layers[2].bound == "weights: DDR bandwidth");
    CHECK(analysis.path.front().start == TestSchedule::device_start);
}

TEST_CASE("a wait belongs to the task waited for, and a layer off the path keeps its row") {
    TestSchedule schedule;
    schedule.add_chain(1);
    schedule.run.timeline.tasks.back().release.by = 2;
    const Analysis analysis = schedule.analysis();

    CHECK(layer_named(analysis, "input image").latency == from_us(4));
    const Layer conv = layer_named(analysis, "conv 1x1 16->16 @4x4");
    CHECK(conv.latency == 0);
    CHECK(conv.usage.dpu == from_us(1));
    CHECK(conv.usage.dma == from_us(2));
}

TEST_CASE("a stalled run is analysed as far as it got") {
    TestSchedule schedule;
    schedule.add_chain(2);
    Timeline& timeline = schedule.run.timeline;
    schedule.run.stall = {"DPU 0 waits for barrier 3"};
    timeline.inference.last_task = no_task;
    timeline.inference.device_end = 0;
    timeline.tasks.erase(timeline.tasks.begin() + 2);

    for (; !timeline.tasks.empty(); timeline.tasks.pop_back()) {
        const Analysis analysis = schedule.analysis();
        CHECK(analysis.latencies.device == timeline.tasks.back().end - TestSchedule::device_start);
        CHECK(sum_of_shares(analysis) == analysis.latencies.device);
    }
    CHECK(schedule.analysis().latencies.device == 0);
}

TEST_CASE("totals count management DMAs but not the feeder's, and say what rests on defaults") {
    TestSchedule schedule;
    schedule.add_chain(1);
    schedule.copy(schedule.scratch(), TestSchedule::cmx(5), 100).role = DmaRole::fetch;
    schedule.copy(schedule.scratch(), TestSchedule::cmx(5), 100).role = DmaRole::fetch;
    schedule.run.timeline.tasks.back().engine = {EngineKind::firmware, 0, 1};
    schedule.kernel("", TestSchedule::cmx(1), TestSchedule::cmx(3), 256).cost_is_default = true;
    const Analysis analysis = schedule.analysis();

    CHECK(analysis.totals.usage.counts.dma == 5);
    CHECK(analysis.totals.usage.counts.dpu_invariants == 1);
    CHECK(analysis.totals.bytes.ddr_to_cmx == 256 + 16 * 17 + 100);
    CHECK(analysis.totals.bytes.cmx_to_ddr == 256);
    CHECK(analysis.totals.on_default_shave_costs == from_us(1));
    CHECK(layer_named(analysis, "management").latency == from_us(2));
}

}  // namespace
}  // namespace vpu
