#include "models/isa/swizzle.h"
#include "support/bench.h"

namespace vpu::test {

TEST_CASE("weight density is counted through CMX in the map's own bytes") {
    constexpr std::uint32_t table = 0x20000;
    constexpr std::uint32_t map = 0x30400;
    Bench bench;
    run_simulation();
    WeightDensity density(bench.fabric, 0);
    const DpuInvariant invariant{.input_size = {1, 1, 128}};
    bench.fetch(table, with(Record(WeightRow::bytes), {{weight_row::map_offset, map}}));

    for (const int key : {0, 5}) {
        const DpuVariant variant{
            .output = {.size = {1, 1, 16}}, .weight_swizzle = key, .weight_offset = table};
        Record block(1024, 0xFF);
        const Swizzle swizzle(bench.platform, key);
        for (std::uint32_t byte = 0; byte < 16 * 128 / 8; ++byte)
            block.at(swizzle(map + byte) - map) = 0b0101;
        bench.fetch(map, block);
        CHECK(density.of(invariant, variant) == 0.25);

        bench.cmx.invalidate({Memory::cmx, 1, map}, block.size());
        CHECK_FALSE(density.of(invariant, variant));
    }
}

}  // namespace vpu::test
