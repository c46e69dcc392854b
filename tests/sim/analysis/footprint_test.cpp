#include "models/timeline/footprint.h"

#include <catch2/catch.hpp>

namespace vpu {
namespace {

TEST_CASE("a halo's rows are as far apart as those of the tensor that it is written to") {
    const DpuInvariant task{.output_size = {8, 4, 16}, .output_type = DataType::u8, .output_offset = 0x20000};
    const std::array halos{Halo{.tiles = 0b10,
                                .begin_x = 7,
                                .begin_y = 0,
                                .end_x = 7,
                                .end_y = 3,
                                .target_width = 10,
                                .data_shift = -7 * 16}};
    const Extents extents = output_extents(task, 0, {{}, task.output_size}, halos);
    REQUIRE(extents.size() == 2);
    CHECK(extents[1].begin == flat_cmx(1, 0x20000));
    CHECK(extents[1].end == flat_cmx(1, 0x20000 + (3 * 10 + 1) * 16));
}

}  // namespace
}  // namespace vpu
