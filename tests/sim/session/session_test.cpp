#include <catch2/catch.hpp>
#include <cmath>
#include <set>
#include "sim/session/lone_run.h"

#include "sim/input/parameters.h"

namespace vpu::test {

namespace {

Blob load_example(const std::string& name) {
    return load_blob(VPU_SIM_SOURCE_DIR "/traces/" + name + ".blob");
}

RunResult run_example(const std::string& name, const RunOptions& options, const ConfigChoice& config = {}) {
    Blob blob = load_example(name);
    return simulate(blob, load_parameters(blob.platform, config), options);
}

/// Runs the 72 convolutions under wild timing, and checks what holds in any style of firmware.
RunResult run_long_chain(const std::string& platform) {
    RunResult result =
        run_example("long-chain." + platform, {.iterations = 5, .jitter_seed = 1, .jitter_spread = 20});
    REQUIRE(result.stall.empty());
    const Timeline& timeline = result.timeline;
    std::set<Address> dpu_tasks;
    for (const TaskEvent& task : timeline.tasks) {
        if (const auto* work = std::get_if<DpuWork>(&task.work)) dpu_tasks.insert(work->invariant_origin);
        if (task.id == 1) continue;
        INFO(describe(task));
        CHECK(timeline.find(task.release.by) != nullptr);
        CHECK(task.release.by < task.id);
        CHECK(task.release.time == task.start);
    }
    CHECK(dpu_tasks.size() >= 72);
    CHECK(std::ranges::any_of(timeline.barriers, [](const BarrierEvent& event) { return event.use > 0; }));

    const Latencies latencies = latencies_of(timeline.inference);
    CHECK(latencies.device < latencies.firmware);
    CHECK(latencies.firmware < latencies.end_to_end);
    return result;
}

/// Which kinds of management work the firmware and the DMAs did.
std::set<std::string> management_work(const RunResult& result) {
    std::set<std::string> kinds;
    for (const TaskEvent& task : result.timeline.tasks) {
        if (const auto* work = std::get_if<FirmwareWork>(&task.work)) kinds.emplace(name(work->step));
        const auto* dma = std::get_if<DmaWork>(&task.work);
        if (dma != nullptr && dma->role != DmaRole::data && dma->role != DmaRole::sync)
            kinds.insert("DMA " + std::string(name(dma->role)));
    }
    return kinds;
}

/// How many inferences are on the device at a time.
double busy_groups(const RunResult& result) {
    return result.throughput_fps * to_us(latencies_of(result.timeline.inference).device) / 1e6;
}

}  // namespace

TEST_CASE("a 3720 blob runs under runtime management") {
    const RunResult result = run_long_chain("3720");
    CHECK(result.chip.management == "runtime management");
    CHECK(management_work(result) == std::set<std::string>{"start-up", "interrupt", "barrier programming",
                                                           "descriptor feeding", "enqueue", "DPU dispatch"});
}

TEST_CASE("a 4000 blob runs under partial workload management") {
    const RunResult result = run_long_chain("4000");
    CHECK(result.chip.management == "partial workload management");
    CHECK(management_work(result) == std::set<std::string>{"start-up", "interrupt", "barrier programming",
                                                           "enqueue", "DMA descriptor fetch"});
}

TEST_CASE("a 5010 blob runs under full workload management") {
    const RunResult result = run_long_chain("5010");
    CHECK(result.chip.management == "full workload management");
    CHECK(management_work(result) == std::set<std::string>{"start-up", "enqueue", "DMA descriptor fetch",
                                                           "DMA barrier programming", "DMA enqueue"});
}

TEST_CASE("requests run side by side where the chip has tiles for them") {
    // With a DPU this slow, the rest of an inference hardly counts.
    const RunResult result =
        run_example("tiny-cnn.4000.tiles2", {.requests = 3}, {.overrides = {"tiles=6", "dpu.clock_mhz=1"}});
    CHECK(std::lround(busy_groups(result)) == 3);
}

TEST_CASE("requests queue where the chip has tiles for one") {
    const RunResult result =
        run_example("tiny-cnn.4000.tiles2", {.requests = 3}, {.overrides = {"tiles=3", "dpu.clock_mhz=1"}});
    CHECK(std::lround(busy_groups(result)) == 1);
}

TEST_CASE("a chip that does not fit the blob is refused") {
    CHECK_THROWS_WITH(run_example("tiny-cnn.4000.tiles2", {}, {.overrides = {"tiles=1"}}),
                      Catch::Contains("compiled for 2 tiles"));
    CHECK_THROWS_WITH(run_example("tiny-cnn.4000", {}, {.name_or_file = "3720"}),
                      Catch::Contains("is for platform 3720"));
}

}  // namespace vpu::test
