#include "models/memory/origin_map.h"
#include <catch2/catch.hpp>
#include <random>
#include <vector>

namespace vpu::test {

TEST_CASE("an origin map agrees with an array that has an entry per byte") {
    struct Byte {
        int copy = 0;  ///< 0 if the origin is unknown
        Address origin = 0;
    };
    constexpr Address size = 64;
    std::vector<Byte> bytes(size + 1);
    OriginMap map;
    std::mt19937 random(1);
    for (int step = 1; step <= 1000; ++step) {
        const Address offset = random() % size;
        const Address length = std::min<Address>(random() % 20, size - offset);
        const Address origin = random();
        const bool forgets = random() % 3 == 0;
        forgets ? map.forget(offset, length) : map.assign(offset, length, origin);
        for (Address i = 0; i < length; ++i) bytes[offset + i] = {forgets ? 0 : step, origin + i};

        Address run = 0;
        for (Address at = size; at-- > 0;) {
            run = bytes[at].copy == bytes[at + 1].copy ? run + 1 : 1;
            const auto found = map.find(at);
            const bool agrees =
                found ? bytes[at].copy != 0 && found->address == bytes[at].origin && found->size == run
                      : bytes[at].copy == 0;
            if (!agrees) FAIL("byte " << at << " differs after step " << step);
        }
    }
    map.clear();
    CHECK_FALSE(map.find(size / 2));
}

}  // namespace vpu::test
