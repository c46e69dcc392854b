#include "models/values/dma_values.h"

#include <catch2/catch.hpp>
#include <cstring>
#include <numeric>
#include <random>

#include "models/isa/dma_layout.h"

namespace vpu {
namespace {

using Memory8 = std::vector<std::uint8_t>;

/// Three tiles. The first counts up, and the others are zero.
struct DmaBench {
    DmaBench() {
        std::iota(tiles[0].begin(), tiles[0].end(), 0);
        for (Memory8& tile : tiles) memories.tiles.emplace_back(tile);
    }

    ValueCounts move(const DmaDescriptor& dma) const {
        return move_values(dma, record, memories, decompressor);
    }
    [[nodiscard]] Memory8 start_of(int tile, int size) const {
        return {tiles.at(tile).begin(), tiles.at(tile).begin() + size};
    }

    std::vector<Memory8> tiles{3, Memory8(1 << 16)};
    Memory8 record = Memory8(dma_descriptor_bytes(Platform::npu4000));
    Memories memories;
    std::optional<WeightCodec> decompressor;
};

DmaStream run_in(std::uint8_t tiles, Address offset, std::uint32_t bytes) {
    return {{Memory::cmx, tiles, offset}, bytes};
}

TEST_CASE("both sides of a transfer follow their own loops, on every tile of a multicast") {
    const int seed = GENERATE(range(0, 40));
    std::mt19937 random(seed);
    DmaBench bench;
    for (std::uint8_t& byte : bench.tiles[0]) byte = random();

    DmaDescriptor dma{.source = run_in(0b001, 1 << 15, 1 + random() % 70)};
    for (int loop = 0; loop < seed % 6; ++loop) {
        const auto stride = random() % 3 == 0 ? dma.source.bytes() : random() % 600 - 300;
        dma.source.loops.at(loop) = {static_cast<std::uint32_t>(1 + random() % 3),
                                     static_cast<std::int32_t>(stride)};
    }
    const auto size = static_cast<std::uint32_t>(dma.source.bytes());
    dma.destination = run_in(0b110, 0, 1);
    dma.destination.loops[0] = {size, 2};
    bench.move(dma);

    Memory8 expected(bench.tiles[1].size());
    for (std::size_t i = 0; i < size; ++i)
        expected[2 * i] =
            bench.tiles[0][dma.source.run_offset(i / dma.source.run_bytes) + i % dma.source.run_bytes];
    CHECK((bench.tiles[1] == expected && bench.tiles[2] == expected));
}

TEST_CASE("a fill repeats its pattern across runs") {
    DmaBench bench;
    std::iota(&bench.record[32], &bench.record[36], 1);
    DmaDescriptor dma{.destination = run_in(0b010, 0, 3), .fills = true};
    dma.destination.loops[0] = {2, 4};
    bench.move(dma);
    CHECK(bench.start_of(1, 8) == Memory8{1, 2, 3, 0, 4, 1, 2, 0});
}

TEST_CASE("conversions halve the bytes, and count what fp16 cannot hold") {
    DmaBench bench;
    const std::array values{1.0F, -1e5F};
    std::memcpy(bench.tiles[0].data(), values.data(), sizeof values);
    DmaDescriptor dma{.source = run_in(0b001, 0, 8), .destination = run_in(0b010, 0, 4)};
    CHECK_THROWS_WITH(bench.move(dma), Catch::Contains("reads 8 bytes"));

    dma.conversion = DmaConversion::f32_to_f16;
    CHECK(bench.move(dma).overflowed == 1);
    CHECK(bench.start_of(1, 4) == Memory8{0x00, 0x3C, 0x00, 0xFC});
    dma.conversion = DmaConversion::f32_to_bf16;
    CHECK(bench.move(dma).overflowed == 0);
    CHECK(bench.start_of(1, 4) == Memory8{0x80, 0x3F, 0xC3, 0xC7});
    dma.conversion = DmaConversion::i8_to_i4;
    dma.source.at.offset = 8;
    bench.move(dma);
    CHECK(bench.start_of(1, 4) == Memory8{0x98, 0xBA, 0xDC, 0xFE});
}

TEST_CASE("a gather packs the rows that its list names") {
    DmaBench bench;
    const std::array<std::int64_t, 4> rows{3, 0, 3, -1};
    std::memcpy(bench.tiles[2].data(), rows.data(), sizeof rows);
    DmaDescriptor dma{.source = run_in(0b001, 10, 2),
                      .destination = run_in(0b010, 0, 8),
                      .gathers = true,
                      .index_list = cmx_address(Platform::npu4000, 2, 0)};
    dma.source.loops[0].count = 3;
    bench.move(dma);
    CHECK(bench.start_of(1, 6) == Memory8{16, 17, 10, 11, 16, 17});
    dma.source.loops[0].count = 4;
    CHECK_THROWS_WITH(bench.move(dma), Catch::Contains("row -1"));
}

TEST_CASE("a transfer expands its source with the chip's codec, on every tile of a multicast") {
    DmaBench bench;
    bench.decompressor = GENERATE(WeightCodec::bitcompactor, WeightCodec::vivante);
    const bool fp16 = GENERATE(false, true);
    const Memory8 weights = bench.start_of(0, 1000);
    const Memory8 stream = compress(*bench.decompressor, weights, {Platform::npu4000, fp16});
    std::ranges::copy(stream, bench.tiles[0].begin());
    dma_4000::codec_type.write(bench.record, fp16 ? 1 : 0);
    DmaDescriptor dma{.source = run_in(0b001, 0, stream.size()),
                      .destination = run_in(0b110, 0, 1000),
                      .codec = DmaCodec::decompress};
    bench.move(dma);
    CHECK(bench.start_of(1, 1000) == weights);
    CHECK(bench.start_of(2, 1000) == weights);

    dma.source.run_bytes /= 2;
    CHECK_THROWS_WITH(bench.move(dma), Catch::Contains("cannot be expanded"));
}

TEST_CASE("compression that is not modelled is refused by name") {
    DmaBench bench;
    DmaDescriptor dma{
        .source = run_in(0b001, 0, 8), .destination = run_in(0b010, 0, 32), .codec = DmaCodec::decompress};
    CHECK_THROWS_WITH(bench.move(dma), Catch::Contains("dma.decompressor is none"));
    bench.decompressor = WeightCodec::bitcompactor;
    dma_4000::codec_sparse.write(bench.record, 1);
    CHECK_THROWS_WITH(bench.move(dma), Catch::Contains("sparse mode"));
    dma.codec = DmaCodec::compress;
    CHECK_THROWS_WITH(bench.move(dma), Catch::Contains("a DMA that compresses"));
}

TEST_CASE("threads that share a transfer write what one alone does, even where it overlaps itself") {
    std::mt19937 random(1);
    ThreadPool pool(3);
    Memory8 noise(1 << 16);
    std::ranges::generate(noise, random);
    const auto stream = [&](std::uint8_t tiles) {
        // 36,000 bytes, in rows that have gaps, touch or overlap, and in planes that may run backwards.
        DmaStream result = run_in(tiles, random() % 100, random() % 2 == 0 ? 50 : 300);
        const auto rows = static_cast<int>(6000 / result.run_bytes);
        const auto row_step = static_cast<int>(result.run_bytes + random() % 3) - 1;
        result.loops = {{{static_cast<std::uint32_t>(rows), row_step}, {6, rows * row_step}}};
        if (random() % 3 == 0) {
            result.at.offset += 40'000;
            result.loops[1].stride_bytes *= -1;
        }
        if (random() % 3 == 0) std::swap(result.loops[0], result.loops[1]);
        return result;
    };
    for (int round = 0; round < 60; ++round) {
        const DmaDescriptor dma{.source = stream(0b001),
                                .destination = stream(round % 5 == 0 ? 0b011 : 0b110)};
        DmaBench alone, shared;
        for (DmaBench* bench : {&alone, &shared}) std::ranges::copy(noise, bench->tiles[0].begin());
        alone.move(dma);
        move_values(dma, shared.record, shared.memories, std::nullopt, &pool);
        REQUIRE((shared.tiles == alone.tiles));
    }
}

}  // namespace
}  // namespace vpu
