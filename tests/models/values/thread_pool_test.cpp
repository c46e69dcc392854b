#include "models/values/thread_pool.h"

#include <catch2/catch.hpp>

namespace vpu {

TEST_CASE("a pool runs each piece once, and no two at a time under one thread's number") {
    ThreadPool pool(GENERATE(1, 2, 5));
    std::vector<std::atomic<int>> busy(pool.threads());
    std::atomic<int> clashes = 0;
    for (int round = 0; round < 1000; ++round) {
        std::vector<int> runs(round % 23);
        pool.for_each(runs.size(), [&](std::size_t index, int thread) {
            clashes += busy.at(thread)++;
            if (index % 8 == 0 && round % 50 == 0) std::this_thread::yield();
            ++runs.at(index);
            --busy.at(thread);
        });
        REQUIRE(std::ranges::count(runs, 1) == std::ssize(runs));
    }
    CHECK(clashes == 0);
}

TEST_CASE("a pool rethrows the failure of the first piece, whichever failed first") {
    ThreadPool pool(GENERATE(1, 4));
    const auto fail = [](std::size_t index, int /*thread*/) {
        if (index >= 3) throw std::runtime_error(std::to_string(index));
    };
    CHECK_THROWS_WITH(pool.for_each(40, fail), "3");
    CHECK_NOTHROW(pool.for_each(3, fail));
}

}  // namespace vpu
