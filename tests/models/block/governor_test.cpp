#include "support/bench.h"

namespace vpu::test {

namespace {

/// Four jobs of 1 ms with pauses of 1 ms, on a chip that starts at half speed, and rises between 1 and 3 ms
/// of work. For each job, how long it waited in microseconds, and the slowdown at its start.
Spans run_jobs(const std::string& pace, const std::string& mode = "default", double clock_share = 1) {
    Governor governor({.pace = pace,
                       .wake_us = 10,
                       .first_run_us = 200,
                       .idle_clock_share = 0.5,
                       .ramp_delay_ms = 1,
                       .ramp_ms = 2,
                       .mode = mode,
                       .clock_share = clock_share});
    Spans jobs;
    at_ns(0, [&] {
        for (int job = 0; job < 4; ++job) {
            const Picoseconds asked = now();
            governor.begin_job();
            jobs.push_back({to_us(now() - asked), governor.slowdown()});
            sleep_for(from_us(1000));
            governor.end_job();
            sleep_for(from_us(1000));
        }
    });
    run_simulation();
    return jobs;
}

}  // namespace

TEST_CASE("at a sustained pace the clocks are up from the start") {
    CHECK(run_jobs("sustained") == Spans{{10, 1}, {10, 1}, {10, 1}, {10, 1}});
}

TEST_CASE("from a cold start the clocks rise with the busy time") {
    CHECK(run_jobs("cold") == Spans{{210, 2}, {10, 2}, {10, 1 / 0.75}, {10, 1}});
}

TEST_CASE("each occasional job meets idle clocks") {
    CHECK(run_jobs("occasional") == Spans{{10, 2}, {10, 2}, {10, 2}, {10, 2}});
}

TEST_CASE("turbo wakes as slowly, but at full clocks") {
    CHECK(run_jobs("cold", "turbo") == Spans{{210, 1}, {10, 1}, {10, 1}, {10, 1}});
}

TEST_CASE("the efficient mode stays at idle clocks") {
    CHECK(run_jobs("sustained", "efficient") == Spans{{10, 2}, {10, 2}, {10, 2}, {10, 2}});
}

TEST_CASE("the ramp ends at the ceiling") {
    CHECK(run_jobs("cold", "default", 0.625) == Spans{{210, 2}, {10, 2}, {10, 1.6}, {10, 1.6}});
}

}  // namespace vpu::test
