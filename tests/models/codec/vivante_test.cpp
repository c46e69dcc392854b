#include "models/codec/vivante.h"

#include <catch2/catch.hpp>
#include <cstring>

#include "samples.h"

namespace vpu::test {
namespace {

/// The header and stream of the 2x2 kernel with which NXP's driver resets the NPU: 53 bits.
Buffer vendor_buffer() {
    const std::array<std::uint32_t, 32> words{0x01030410, 0x100, 0, 0, 0, 0x26540781, 0, 53,        0,
                                              0,          0,     0, 0, 0, 0,          0, 0xEC024938};
    Buffer bytes(sizeof words);
    std::memcpy(bytes.data(), words.data(), sizeof words);
    return bytes;
}

Buffer vendor_kernel() { return {0xFF, 0xFF, 0xFF, 0xFF, 0, 0, 0, 0, 0}; }

TEST_CASE("the vendor's Vivante buffer expands to its kernel, padded to nine weights") {
    CHECK(decompress(WeightCodec::vivante, vendor_buffer(), 9) == vendor_kernel());
}

TEST_CASE("the vendor's code book gives the vendor's Vivante buffer") {
    const vivante::CodeBook book{.classes = {1, 8, 7, 0, 4, 5, 6, 2}, .runs = {4, 2, 1, 2}};
    CHECK(vivante::encode(vendor_kernel(), book) == vendor_buffer());
}

TEST_CASE("Vivante's codes and payloads have their published lengths") {
    const vivante::CodeBook book{.classes = {0, 1, 2, 3, 4, 5, 6, 7}, .runs = {}};
    const auto stream_bits = [&](const Buffer& bytes) { return int{vivante::encode(bytes, book)[28]}; };
    const auto bits_of = [&](std::uint8_t value) {
        return (stream_bits({value, value}) - stream_bits({})) / 2;
    };
    CHECK(stream_bits({}) == 18);
    const std::vector<std::pair<std::uint8_t, int>> lengths{
        {0, 3}, {0xFF, 3}, {1, 3}, {2, 5}, {4, 6}, {8, 7}, {16, 9}, {32, 11}, {64, 12}, {0x80, 12}};
    for (const auto& length : lengths) CHECK(bits_of(length.first) == length.second);
}

TEST_CASE("Vivante uses zero runs only where they pay, around any zero point") {
    Buffer sparse(64000, 131);
    for (std::size_t i = 0; i < sparse.size(); i += 100) sparse[i] = 140;
    const vivante::CodeBook book = vivante::choose_book(sparse);
    CHECK(book.bias == 131);
    CHECK(book.runs.at(0) == 99);
    CHECK(compress(WeightCodec::vivante, sparse).size() < 640 * 9 / 8 + 128);

    Buffer dense(1000);
    for (std::size_t i = 0; i < dense.size(); ++i) dense[i] = i % 2 == 0 ? 0 : 0xFF - i % 3;
    CHECK(vivante::choose_book(dense).runs.empty());
}

TEST_CASE("Vivante features that are not modelled are refused by name") {
    const auto with_byte = [](std::size_t offset, std::uint8_t value) {
        Buffer buffer = vendor_buffer();
        buffer[offset] = value;
        return decompress(WeightCodec::vivante, buffer, 9);
    };
    CHECK_THROWS_WITH(with_byte(0, 0x12), Catch::Contains("'bit16'"));
    CHECK_THROWS_WITH(with_byte(0, 0x20), Catch::Contains("version"));
    CHECK_THROWS_WITH(with_byte(1, 19), Catch::Contains("19 runs"));
    CHECK_THROWS_WITH(with_byte(31, 1), Catch::Contains("promises"));
    CHECK_THROWS_WITH(with_byte(32, 1), Catch::Contains("several cores"));
}

}  // namespace
}  // namespace vpu::test
