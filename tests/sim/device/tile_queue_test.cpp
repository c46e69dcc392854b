#include "sim/device/worker/tile_queue.h"

#include <catch2/catch.hpp>

namespace vpu::device {
namespace {

struct Request {
    int submitted_us = 0, tiles = 0, length_us = 0, priority = 0;
    Ticket after = 0;  ///< counted from 1
};

/// On six tiles.
std::vector<int> starts_us(const std::vector<Request>& requests, double slowdown_in_company = 1) {
    using std::chrono::microseconds;
    TileQueue<microseconds> queue(6);
    for (Ticket ticket = 0; const auto& [submitted_us, tiles, length_us, priority, after] : requests) {
        const Clock::time_point submitted{microseconds(submitted_us)};
        queue.add({{1, ++ticket}, {1, after}, priority, tiles, submitted, microseconds(length_us)});
    }
    std::vector<int> starts(requests.size(), -1);
    for (; queue.next_event() != Clock::time_point::max() || queue.startable() != nullptr; queue.step()) {
        while (auto* job = queue.startable()) {
            queue.start(*job, job->work);
            starts[job->id.second - 1] = static_cast<int>(job->start.time_since_epoch() / microseconds(1));
        }
        for (auto& job : queue.running())
            queue.set_slowdown(job, queue.running().size() > 1 ? slowdown_in_company : 1);
    }
    return starts;
}

TEST_CASE("jobs run side by side for as long as there are tiles") {
    CHECK(starts_us({{0, 2, 100}, {1, 2, 50}, {2, 2, 100}, {3, 2, 100}, {500, 6, 1}}) ==
          std::vector{0, 1, 2, 51, 500});
}

TEST_CASE("company slows a job only for as long as it lasts") {
    // The second takes 20, in which the first does 10 of its 100.
    CHECK(starts_us({{0, 2, 100}, {30, 2, 10}, {40, 6, 1}}, 2) == std::vector{0, 30, 110});
}

TEST_CASE("a job that needs many tiles is not overtaken") {
    CHECK(starts_us({{0, 2, 100}, {1, 6, 10}, {2, 2, 10}}) == std::vector{0, 100, 110});
}

TEST_CASE("an urgent job passes those that wait, and stops none that runs") {
    CHECK(starts_us({{0, 6, 100}, {1, 6, 10}, {2, 6, 10, 1}}) == std::vector{0, 110, 100});
}

TEST_CASE("a job in a sequence waits for the one before it, and lets others pass") {
    CHECK(starts_us({{0, 1, 100}, {1, 1, 10, 0, 1}, {2, 1, 10, 1, 2}, {3, 1, 10}}) ==
          std::vector{0, 100, 110, 3});
}

}  // namespace
}  // namespace vpu::device
