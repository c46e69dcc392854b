#include "support/bench.h"

namespace vpu::test {

TEST_CASE("a barrier opens one latency after its last producer") {
    Bench bench;
    bench.program(0, {2, 2});
    bench.task_at(0, 100, 0, 0b1);
    bench.task_at(1, 299, 0, 0b1);
    bench.task_at(2, 10, 0b1, 0);
    bench.task_at(400, 10, 0b1, 0);
    run_simulation();

    REQUIRE(bench.log.spans(EngineKind::firmware) == Spans{{0, 100}, {1, 300}, {305, 315}, {400, 410}});
    const Release& release = bench.log.tasks[2].release;
    CHECK(release.by == bench.log.tasks[1].id);
    CHECK(release.wait == Wait::barrier);
    CHECK(release.barrier == 0);
}

TEST_CASE("a task waits for the last of its barriers") {
    Bench bench;
    bench.program(0, {1, 1});
    bench.program(1, {1, 1});
    bench.task_at(0, 200, 0, 0b01);
    bench.task_at(0, 100, 0, 0b10);
    bench.task_at(0, 10, 0b11, 0);
    run_simulation();

    CHECK(to_ns(bench.log.tasks.at(2).start) == 205);
    CHECK(bench.log.tasks.at(2).release.barrier == 0);
}

TEST_CASE("a barrier reloads from its FIFO and interrupts when its last consumer starts") {
    Bench bench;
    Spans interrupts;
    bench.barriers.reset([&](std::uint32_t use, const Release& cause) {
        interrupts.push_back({static_cast<double>(use), to_ns(cause.time)});
    });
    bench.program(0, {1, 2}, 7);
    bench.program(0, {1, 0, true}, 8);
    bench.task_at(0, 100, 0, 0b1);
    bench.task_at(0, 10, 0b1, 0);
    bench.task_at(200, 50, 0b1, 0b1);
    at_ns(249, [&] { CHECK_FALSE(bench.barriers.final_is_produced()); });
    run_simulation();

    CHECK(interrupts == Spans{{7, 200}, {8, 250}});
    CHECK(bench.barriers.final_is_produced());
    std::vector<std::vector<int>> states;
    for (const BarrierEvent& event : bench.log.barriers)
        states.push_back({event.use, event.producers, event.consumers});
    CHECK(states == decltype(states){{0, 1, 2}, {0, 0, 2}, {0, 0, 1}, {0, 0, 0}, {1, 1, 0}, {1, 0, 0}});
}

TEST_CASE("a barrier's FIFO overflows beyond its depth") {
    Bench bench;
    for (int use = 0; use < 5; ++use) bench.program(3, {1, 1});
    CHECK_THROWS_WITH(bench.program(3, {1, 1}), "the FIFO of barrier 3 overflows its 4 entries");
}

TEST_CASE("a barrier's producer count cannot underflow") {
    Bench bench;
    bench.program(0, {1, 1});
    bench.task_at(0, 10, 0, 0b1);
    bench.task_at(0, 20, 0, 0b1);
    CHECK_THROWS_WITH(run_simulation(), Contains("one producer too many for barrier 0"));
    CHECK(to_ns(now()) == 20);
}

TEST_CASE("a barrier's consumer count cannot underflow") {
    Bench bench;
    bench.program(0, {1, 1});
    bench.task_at(0, 10, 0, 0b1);
    bench.task_at(0, 10, 0b1, 0);
    bench.task_at(0, 10, 0b1, 0);
    CHECK_THROWS_WITH(run_simulation(), Contains("one consumer too many for barrier 0"));
}

TEST_CASE("a barrier that never opens is named") {
    Bench bench;
    bench.program(2, {2, 1}, 9);
    bench.task_at(0, 10, 0, 0b100);
    bench.task_at(0, 10, 0b100, 0);
    run_simulation();

    std::vector<std::string> lines;
    bench.barriers.describe_waits(lines);
    REQUIRE(lines.size() == 1);
    CHECK_THAT(lines[0], Contains("waits for barrier 2 (virtual 9), which has 1 producer and"));
}

TEST_CASE("a barrier that the tiles lack is refused") {
    const Bench bench;
    CHECK_NOTHROW(bench.barriers.check({.post = {1ULL << 31}}));
    CHECK_THROWS_WITH(bench.barriers.check({.post = {1ULL << 32}}), Contains("barrier 32 is used"));
    CHECK_THROWS_WITH(bench.barriers.check({.wait = {0, 1}}), Contains("barrier 64 is used"));
}

}  // namespace vpu::test
