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
        const WriterMap::Piece piece{begin, begin + 1 + random() % (size - begin), Address{1000} * writer,
                                     writer};
        map.write(piece);
        for (Address at = begin; at < piece.end; ++at) bytes[at] = {writer, piece.label + at - begin};

        std::vector<std::pair<std::uint32_t, Address>> found(size);
        for (Address at = 0; at < size; ++at)
            map.for_each_writer({at, at + 1}, 2, [&](std::uint32_t last) {
                found[at] = {last, map.piece_at(at).label};
            });
        REQUIRE(found == bytes);
    }
}

}  // namespace
}  // namespace vpu
