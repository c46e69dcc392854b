#include "support/bench.h"

namespace vpu::test {

TEST_CASE("a CMX multicast reaches each tile of its mask") {
    Bench bench;
    const Record content{1, 2, 3, 4};
    bench.cmx.store({Memory::cmx, 0b11, 0x100}, content, ddr_base);
    bench.cmx.invalidate({Memory::cmx, 0b01, 0x103}, 1);

    const Cmx::Descriptor copy = bench.cmx.descriptor(cmx_address(bench.platform, 1, 0x102), 2);
    CHECK(Record(copy.record.begin(), copy.record.end()) == Record{3, 4});
    CHECK(copy.origin == ddr_base + 2);
    CHECK_THROWS_AS(bench.cmx.descriptor(cmx_address(bench.platform, 0, 0x102), 2), ScheduleFault);
}

TEST_CASE("each CMX tile has a port to read and one to write") {
    Bench bench;
    CHECK(to_ns(bench.cmx.time_access(Access::write, 0b01, 4000)) == 4);
    CHECK(to_ns(bench.cmx.time_access(Access::read, 0b01, 1000)) == 1);
    CHECK(to_ns(bench.cmx.time_access(Access::write, 0b11, 1000)) == 5);
    CHECK(to_ns(bench.cmx.time_access(Access::write, 0b10, 1000)) == 2);
}

TEST_CASE("a range outside CMX is refused") {
    const Bench bench;
    CHECK_NOTHROW(bench.cmx.check({Memory::cmx, 0b10, 0xF'FFFF}, 1, "it"));
    CHECK_THROWS_WITH(bench.cmx.check({Memory::cmx, 0b10, 0xF'FFFF}, 2, "it"), Contains("1024 KiB"));
    CHECK_THROWS_WITH(bench.cmx.check({Memory::cmx, 0b100, 0}, 1, "it"), Contains("tile 2"));
}

}  // namespace vpu::test
