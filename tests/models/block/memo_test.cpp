#include "models/block/memo.h"

#include <catch2/catch.hpp>
#include <random>
#include <set>

namespace vpu::test {

TEST_CASE("a memo works each value out once in whatever order it is asked") {
    Memo<Digest> memo;
    std::set<Digest> asked;
    std::size_t worked_out = 0;
    std::mt19937 random(1);
    for (int step = 0; step < 2000; ++step) {
        // They all want the same slot.
        const Digest digest = Digest{step % 2 == 0 ? random() % 300 : step / 2 % 7U} << 32;
        asked.insert(digest);
        if (memo.of(digest, [&] { return ++worked_out, digest + 1; }) != digest + 1) FAIL("at step " << step);
    }
    CHECK(worked_out == asked.size());
}

}  // namespace vpu::test
