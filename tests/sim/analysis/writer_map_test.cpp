#include "sim/analysis/writer_map.h"

#include <catch2/catch.hpp>
#include <random>

namespace vpu {
namespace {

TEST_CASE("the writer map agrees with a record of every byte") {
    constexpr Address size = 64;
    std::vector<std::pair<std::uint32_t, Address>> bytes(size);
    WriterMap map;
    std::mt19937 random(1);
    for (std::uint32_t writer = 1; writer < 100; ++writer) {
        const Address begin = random() % size;
        const Extent extent{
            .begin = begin, .end = begin + 1 + random() % (size - begin), .origin = Address{1000} * writer};
        map.write(extent, writer);
        for (Address at = begin; at < extent.end; ++at) bytes[at] = {writer, extent.origin + at - begin};

        std::vector<std::pair<std::uint32_t, Address>> found(size);
        for (Address at = 0; at < size; ++at)
            map.for_each_writer({at, at + 1}, 2, [&](std::uint32_t last) {
                found[at] = {last, map.origin_of(at, 1)};
            });
        REQUIRE(found == bytes);
    }
}

}  // namespace
}  // namespace vpu
