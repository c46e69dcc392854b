#include <catch2/catch.hpp>
#include "support/descriptors.h"

namespace vpu::test {

TEST_CASE("a DMA stream walks its loops from the innermost") {
    const DmaStream stream{{Memory::cmx, 1, 1000}, 4, {{{2, 4}, {3, 16}, {2, -100}}}};
    CHECK(stream.bytes() == 48);
    CHECK(stream.contiguous_bytes() == 8);
    CHECK(stream.bounds() == std::pair<Address, Address>{900, 1040});
    CHECK(stream.run_offset(3) == 1020);
    CHECK(stream.run_offset(6) == 900);
}

TEST_CASE("a 3720 DMA descriptor has lines and planes") {
    using namespace dma_3720;
    const DmaDescriptor dma = decode_dma(Platform::npu3720, with(Record(128), {{type, 1},
                                                                               {plane_bytes, 64},
                                                                               {planes, 2},
                                                                               {source.address, ddr_base},
                                                                               {source.width, 16},
                                                                               {source.stride, 32},
                                                                               {source.plane_stride, 256},
                                                                               {destination.plane_stride, 64},
                                                                               {barriers_on, 1},
                                                                               {barriers_2d.wait, 0b110}}));
    CHECK(dma.source.bytes() == 192);
    CHECK(dma.source.run_offset(5) == ddr_base + 256 + 32);
    CHECK(dma.destination.is_contiguous());
    CHECK(dma.barriers.wait.low == 0b110);
}

TEST_CASE("a DMA descriptor with a feature that is not modelled is refused by name") {
    using namespace dma_4000;
    const auto decode = [](FieldValues values) {
        return decode_dma(Platform::npu4000, dma_record(ddr_base, ddr_base, 1024, values));
    };
    CHECK_THROWS_WITH(decode({{dynamic_task, 1}}), Catch::Contains("dynamic shapes"));
    CHECK_THROWS_WITH(decode({{destination_list_mode, 1}}), Catch::Contains("scattering"));
    CHECK_THROWS_WITH(decode({{conversion, 7}}), Catch::Contains("conversion 7"));
    CHECK_THROWS_WITH(decode({{loop_count, 6}}), Catch::Contains("7 dimensions"));
    CHECK_THROWS_WITH(decode({{loop_count, 1}, {source.repeats[0], 1 << 30}}), Catch::Contains("4 GiB"));
}

}  // namespace vpu::test
