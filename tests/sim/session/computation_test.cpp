#include "sim/session/values/computation.h"

#include <catch2/catch.hpp>

namespace vpu::test {

TEST_CASE("loading leaves nothing of what the inference before wrote, even to constants") {
    const Blob blob = load_blob(VPU_SIM_SOURCE_DIR "/traces/tiny-cnn.4000.blob");
    ThreadPool pool(2);
    Computation computation(blob, std::nullopt, pool, [](const TaskEvent&) {});
    const Memories& memories = computation.memories();
    computation.load({}, 0);
    for (int round = 0; round < 2; ++round) {
        for (const WritableBytes tile : memories.tiles) tile.front() = tile.back() = 1;
        for (const DdrImage::Region& region : blob.ddr.regions())
            std::ranges::fill(memories.write_ddr(region.base, region.size), 0xA5);

        computation.load({}, 0);
        for (const WritableBytes tile : memories.tiles) CHECK(tile.front() + tile.back() == 0);
        for (const DdrImage::Region& region : blob.ddr.regions())
            CHECK(std::ranges::equal(memories.read_ddr(region.base, region.size),
                                     blob.ddr.try_read(region.base, region.size)));
    }
}

}  // namespace vpu::test
