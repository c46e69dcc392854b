#include "models/isa/swizzle.h"
#include <catch2/catch.hpp>
#include <set>
#include <vector>

namespace vpu::test {

TEST_CASE("a swizzle rotates each block by its own amount") {
    CHECK(Swizzle(Platform::npu4000, 0)(0x1234) == 0x1234);
    CHECK(Swizzle(Platform::npu4000, 5)(1024) == 1024 + 32);
    CHECK(Swizzle(Platform::npu4000, 5)(2047) == 1024 + 31);
    CHECK(Swizzle(Platform::npu4000, 5)(32 * 1024) == 32 * 1024);
    CHECK(Swizzle(Platform::npu3720, 5)(3 * 512) == 3 * 512 + 48);
    CHECK(Swizzle(Platform::npu3720, 1)(512) == 512 + 256);
}

TEST_CASE("a swizzle's pieces hold each byte of a range once and in order") {
    const Platform platform = GENERATE(Platform::npu3720, Platform::npu4000);
    const Swizzle swizzle(platform, GENERATE(0, 1, 2, 3, 4, 5));
    std::vector<std::uint32_t> expected;
    std::vector<std::uint32_t> visited;
    for (std::uint32_t byte = 700; byte < 5700; ++byte) expected.push_back(swizzle(byte));
    swizzle.for_each_piece(700, 5000, [&](std::uint32_t offset, std::uint32_t size) {
        for (std::uint32_t byte = 0; byte < size; ++byte) visited.push_back(offset + byte);
    });
    CHECK(visited == expected);
    CHECK(std::set(visited.begin(), visited.end()).size() == 5000);
}

}  // namespace vpu::test
