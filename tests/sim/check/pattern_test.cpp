#include "sim/analysis/hazards/pattern.h"

#include <catch2/catch.hpp>
#include <random>
#include <set>

namespace vpu::checking {
namespace {

TEST_CASE("a pattern's runs are the bytes that its loops reach") {
    std::mt19937 random(1);  // NOLINT(cert-*): the test is to repeat
    const auto below = [&](int limit) { return static_cast<std::int64_t>(random() % limit); };
    for (int round = 0; round < 300; ++round) {
        const std::int64_t base = 20'000 + below(2000);
        const std::int64_t run = 1 + below(round % 3 == 0 ? 2500 : 40);
        const std::array<Pattern::Loop, 2> loops{
            {{1 + below(4), below(200) - 100}, {1 + below(4), below(6000) - 3000}}};
        const int key = round % 2 * 5;
        const Swizzle swizzle(Platform::npu4000, key);

        std::set<std::int64_t> expected;
        for (std::int64_t step = 0; step < loops[0].count * loops[1].count; ++step) {
            const std::int64_t first =
                base + step % loops[0].count * loops[0].stride + step / loops[0].count * loops[1].stride;
            for (std::int64_t byte = first; byte < first + run; ++byte) expected.insert(swizzle(byte));
        }
        const Pattern pattern = Pattern(base, run, loops).swizzled(Platform::npu4000, key);
        std::set<std::int64_t> found;
        for (const Run& piece : pattern.runs()) {
            for (std::int64_t byte = piece.begin; byte < piece.end; ++byte) found.insert(byte);
        }
        REQUIRE(found == expected);
        REQUIRE(pattern.hull().begin <= *expected.begin());
        REQUIRE(pattern.hull().end > *expected.rbegin());
    }
}

TEST_CASE("interleaved patterns overlap only where they share a byte") {
    const std::array loops{Pattern::Loop{100, 64}};
    CHECK_FALSE(first_overlap(Pattern(0, 32, loops).runs(), Pattern(32, 32, loops).runs()));
    CHECK(first_overlap(Pattern(0, 32, loops).runs(), Pattern(32, 33, loops).runs()) == Run{64, 65});
}

}  // namespace
}  // namespace vpu::checking
