#include "models/support/error.h"
#include "support/bench.h"

namespace vpu::test {

TEST_CASE("a block's exception stops the simulation and keeps its type") {
    at_ns(10, [] { throw ScheduleFault("first"); });
    at_ns(20, [] { refuse("second"); });
    CHECK_THROWS_AS(run_simulation(), ScheduleFault);
    CHECK(to_ns(now()) == 10);
}

TEST_CASE("a block cannot sleep past the limit on simulated time") {
    at_ns(10, [] { sleep_for(from_us(1e300)); });
    CHECK_THROWS_AS(run_simulation(), BadInput);
}

TEST_CASE("jitter repeats with its seed and keeps to its spread") {
    Jitter jitter(1, 1);
    Jitter twin(1, 1);
    std::vector<Picoseconds> durations;
    for (int draw = 0; draw < 1000; ++draw) {
        durations.push_back(jitter(100));
        REQUIRE(twin(100) == durations.back());
    }
    CHECK(std::ranges::min(durations) == 50);
    CHECK(std::ranges::max(durations) >= 195);
    CHECK(std::ranges::max(durations) <= 200);
    CHECK(Jitter()(100) == 100);
}

TEST_CASE("a line of the log is formatted only if it is wanted") {
    int formatted = 0;
    VPU_LOG("dma", SC_HIGH, "{}", ++formatted);
    CHECK(formatted == 0);

    sc_core::sc_report_handler::set_verbosity_level(sc_core::SC_FULL);
    VPU_LOG("dma", SC_DEBUG, "{}", ++formatted);
    VPU_LOG("dma", SC_FULL, "{}", ++formatted);
    CHECK(formatted == 1);
    CHECK(sc_core::sc_report_handler::get_count("dma") == 1);
}

}  // namespace vpu::test
