#include "models/codec/bitcompactor.h"

#include <catch2/catch.hpp>

#include "samples.h"

namespace vpu::test {

TEST_CASE("BitCompactor gives the sizes that the tests of Intel's compiler expect") {
    CHECK(bitcompactor::encode(Buffer(50176, 1), Platform::npu3720).size() == 15200);
    CHECK(bitcompactor::encode(Buffer(4608, 1), Platform::npu3720).size() == 1408);
    CHECK(bitcompactor::encode(Buffer(50176, 1), Platform::npu4000).size() == 20416);
    CHECK(bitcompactor::encode(Buffer(4608, 1), Platform::npu4000).size() == 1888);
}

TEST_CASE("BitCompactor writes an offset and then the symbols") {
    Buffer block(64, 200);
    block[0] = 207;
    block[1] = 201;
    for (std::size_t i = 32; i < 64; ++i) block[i] = 204;
    const Buffer stream = bitcompactor::encode(block, Platform::npu4000);
    CHECK(Buffer(stream.begin(), stream.begin() + 4) == Buffer{0b011'011'11, 0, 200, 0b00'001'111});
}

TEST_CASE("BitCompactor leaves noise raw, at the cost of a header a block") {
    Buffer noise(std::size_t{64} * 256);
    std::mt19937 random(noise.size());
    for (std::uint8_t& byte : noise) byte = random();
    CHECK(bitcompactor::encode(noise, Platform::npu4000).size() == 65 * 256 + 32);
    CHECK(bitcompactor::encode(noise, Platform::npu3720).size() == 64 * 256 + 64 + 32);
}

TEST_CASE("BitCompactor's fp16 mode gathers the exponents") {
    Buffer halves(130);
    halves[1] = 0xBC;  // -1
    halves[2] = 0x81;
    halves[129] = 9;
    bitcompactor::split_halves(halves);
    Buffer expected(130);
    expected[0] = 1;
    expected[1] = 2;
    expected[64] = 0x78;
    expected[65] = 1;
    expected[129] = 9;
    CHECK(halves == expected);
    CHECK_THROWS_WITH(compress(WeightCodec::bitcompactor, halves, {Platform::npu3720, true}),
                      Catch::Contains("no fp16 mode"));
}

TEST_CASE("BitCompactor refuses modes that it cannot expand") {
    const auto decode = [](std::uint8_t mode, Platform platform) {
        Buffer stream(96);
        stream[0] = mode << 2 | 3;
        return bitcompactor::decode(stream, 64, platform, {});
    };
    CHECK_THROWS_WITH(decode(4, Platform::npu3720), Catch::Contains("mode 4 is not modelled"));
    CHECK_THROWS_WITH(decode(6, Platform::npu4000), Catch::Contains("mode 6 is not modelled"));
    CHECK_THROWS_WITH(decode(4, Platform::npu4000), Catch::Contains("first block"));
}

}  // namespace vpu::test
