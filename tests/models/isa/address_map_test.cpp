#include "models/isa/address_map.h"
#include <catch2/catch.hpp>

namespace vpu::test {

TEST_CASE("an address names its memory and its tiles") {
    using enum Platform;
    const auto [platform, address, memory, tiles, offset] =
        GENERATE(table<Platform, Address, Memory, int, Address>({
            {npu3720, 0x2E00'0040, Memory::cmx, 0b01, 0x40},
            {npu3720, 0x2E20'0040, Memory::cmx, 0b10, 0x40},
            {npu3720, 0x2EC0'0040, Memory::cmx, 0b11, 0x40},
            {npu4000, 0x4020'0040, Memory::cmx, 0b01, 0x40},
            {npu4000, 0x47E0'0040, Memory::cmx, 0b111111, 0x40},
            {npu4000, 0x4000'0040, Memory::none, 0, 0x4000'0040},
            {npu4000, 0x2F01'0000, Memory::registers, 0, 0x2F01'0000},
            {npu4000, ddr_end - 1, Memory::ddr, 0, ddr_end - 1},
            {npu4000, ddr_end, Memory::none, 0, ddr_end},
            {npu4000, 0, Memory::none, 0, 0},
        }));
    const Location at = locate(platform, address);
    CHECK(at.memory == memory);
    CHECK(at.tiles == tiles);
    CHECK(at.offset == offset);
}

}  // namespace vpu::test
