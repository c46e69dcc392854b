#include <catch2/catch.hpp>
#include <cstring>

#include "image_writer.h"
#include "models/isa/rings.h"

namespace vpu::test {
namespace {

using Catch::Contains;

std::uint64_t program_word(const Blob& blob, std::uint64_t offset = 0) {
    std::uint64_t word = 0;
    std::memcpy(&word, blob.ddr.read(blob.entry + offset, sizeof word, "a word").data(), sizeof word);
    return word;
}

TestImage image_3720() { return {.platform = 3, .mapped_inference_major = 7}; }

}  // namespace

TEST_CASE("the metadata gives the network, its resources and its tensors under the user's names") {
    const Blob blob = load(TestImage{}.bytes());
    CHECK(blob.network == "net");
    CHECK(blob.platform == Platform::npu4000);
    CHECK(blob.tiles == 2);
    CHECK(blob.cmx_bytes == 1 << 20);
    CHECK(blob.outputs.at(0).name == "scores");

    const BlobTensor& input = blob.inputs.at(0);
    CHECK(input.name == "image");
    CHECK(input.type == DataType::f16);
    CHECK(input.shape == std::vector<std::int64_t>{1, 3, 2, 4});
    CHECK(input.strides_bits == std::vector<std::int64_t>{384, 16, 192, 48});
    CHECK(input.layout == "NHWC");
    CHECK(blob.ddr.find(input.address, 1)->size == 48);
    CHECK(blob.versions == decltype(blob.versions){{"ELF ABI", "1.2.3"}, {"mapped inference", "11.2.3"}});
}

TEST_CASE("relocations point at sections and at the caller's buffers") {
    TestImage image;
    image.relocate(0, 0, TestImage::weights_symbol, 16);
    image.relocate(8, 4, 1, 2, TestImage::input_symbols);
    const Blob blob = load(image.bytes());
    CHECK(program_word(blob, 0) == blob.sections[TestImage::weights].address + 16);
    CHECK(program_word(blob, 8) == blob.inputs[0].address + 2);
}

TEST_CASE("weights stay in the file") {
    const std::string bytes = TestImage{}.bytes();
    std::vector<std::uint8_t> content(bytes.begin(), bytes.end());
    const std::uint8_t* weights = &content[bytes.find("wwww")];
    const Blob blob = load_blob(std::move(content), "file");
    CHECK(blob.ddr.read(blob.sections[TestImage::weights].address, 128, "weights").data() == weights);
}

TEST_CASE("3720 relocations combine the old value with the driver's symbols") {
    constexpr std::uint32_t workspace = 0, dma1_ring = 4, first_barrier = 6;
    const Address slot_3 = fixed_rings(2).dma1.slot(3);
    const auto [type, symbol, addend, old, expected] =
        GENERATE_COPY(table<std::uint32_t, std::uint32_t, std::int64_t, std::uint64_t, std::uint64_t>(
            {{1, workspace, 0x10, 1ULL << 40, 0x100'2E01'4010},
             {3, first_barrier, 0, 6, 6},
             {5, dma1_ring, 128, 256 + 3, slot_3},
             {6, workspace, 0x10, 1, 0x2E01'4011},
             {7, workspace, 0xC0'0010, 1, 0x2E01'4010},
             {1011, first_barrier, 2, 0xFFFF, 1},
             {1012, first_barrier, 0, 9, 0},
             {1013, first_barrier, 2, 9, 18}}));
    TestImage image = image_3720();
    image.code = pack(old);
    image.relocate(0, type, symbol, addend, SHN_LOOS);
    CHECK(program_word(load(image.bytes())) == expected);
}

TEST_CASE("the relocations of older compilers write their bits of an address, and keep the others") {
    constexpr std::uint32_t zero_symbol = 6;
    static constexpr std::uint64_t ones = ~0ULL, in_two_tiles = 0x4061'2360;
    const auto [type, address, old, expected] =
        GENERATE_COPY(table<std::uint32_t, std::int64_t, std::uint64_t, std::uint64_t>(
            {{8, 0x2EC1'4010, 0x10, 0x2E01'4000},
             {8, 0x2E41'4010, 0x10, 0x2E21'4000},
             {9, 0x2EC1'4010, 0x15, 0x40'0005},
             {10, 0x2E41'4010, 0xF0, 0xF1},
             {10, 0x2E41'4010, 0xF1, 0xF0},
             {11, in_two_tiles, ones, 0xFFFF'FFFF'FFE1'2360},
             {12, in_two_tiles, 0x20, 0x1'2380},
             {13, in_two_tiles, ones, 0xFFFF'FFFF'0001'2360},
             {14, in_two_tiles, ones, 0xFFFF'FFFF'FFFF'091B},
             {15, in_two_tiles, ones, 0xFFFF'FFFF'FFE0'1236},
             {16, in_two_tiles, ones, 0xFFFF'FFFF'0200'091B},
             {17, in_two_tiles, 0x40'0000, 0x4041'2360},
             {18, in_two_tiles, 1ULL << 40, 0x100'4001'2360},
             {19, in_two_tiles, ones, 0xFFFF'FFFF'091B'FFFF},
             {20, in_two_tiles, 0, 0x091A'4000},
             {20, in_two_tiles - 32, ones, 0xFFFF'FFFF'091B'BFFF},
             {21, in_two_tiles, 0x20, 0x4021},
             {22, in_two_tiles, 1, 0x2361},
             {23, in_two_tiles, 1, 0x8002'46C0'0000'0001},
             {24, in_two_tiles, ones, 0xFFFF'FFFF'FFF8'48D8}}));
    TestImage image = image_3720();
    image.code = pack(old);
    image.relocate(0, type, zero_symbol, address, SHN_LOOS);
    CAPTURE(type);
    CHECK(program_word(load(image.bytes())) == expected);
}

TEST_CASE("small sections stay within reach of 32-bit pointers") {
    TestImage image{.scratch_bytes = 3ULL << 30};
    image.relocate(0, 4, 1, 0, TestImage::input_symbols);
    CHECK(refusal(image.bytes()).empty());

    image.relocate(8, 4, TestImage::scratch_symbol, 2LL << 30);
    CHECK_THAT(refusal(image.bytes()),
               Contains("does not fit a 32-bit pointer (offset 0x8 of section 'program')"));
}

TEST_CASE("a bad relocation is refused with its place") {
    const auto refusal_of = [](std::uint64_t offset, std::uint32_t type, std::uint32_t symbol,
                               std::uint32_t table = TestImage::symbols) {
        TestImage image;
        image.relocate(offset, type, symbol, 0, table);
        return refusal(image.bytes());
    };
    CHECK(refusal_of(0, 99, 1) ==
          "file: relocation type 99 is not supported (offset 0x0 of section 'program')");
    CHECK_THAT(refusal_of(0, 25, 1), Contains("dynamic strides"));
    CHECK_THAT(refusal_of(57, 0, 1), Contains("past the end"));
    CHECK_THAT(refusal_of(~0ULL, 0, 1), Contains("past the end"));
    CHECK_THAT(refusal_of(0, 0, 4), Contains("symbol 4 of 4"));
    CHECK_THAT(refusal_of(0, 3, 1), Contains("shifts by"));
    CHECK_THAT(refusal_of(0, 0, 1, SHN_LOOS), Contains("not a symbol table"));
}

TEST_CASE("what is not simulated is refused by name") {
    CHECK_THAT(refusal(TestImage{.platform = 6010}.bytes()), Contains("6010") && Contains("not public"));
    CHECK_THAT(refusal(TestImage{.platform = 77}.bytes()), Contains("unknown platform 77"));
    CHECK_THAT(refusal(TestImage{.abi_major = 3}.bytes()), Contains("ELF ABI version 3.2.3"));
    CHECK_THAT(refusal(TestImage{.mapped_inference_major = 7}.bytes()), Contains("inference version 7.2.3"));
    CHECK_THAT(refusal(TestImage{.more_sections = {profiling_section(3)}}.bytes()), Contains("version 3.0"));
}

TEST_CASE("sizes that cannot be right are refused") {
    CHECK_THAT(refusal(TestImage{.tiles = 0}.bytes()), Contains("0 tiles"));
    CHECK_THAT(refusal(TestImage{.tiles = 7}.bytes()), Contains("7 tiles"));
    CHECK_THAT(refusal(TestImage{.scratch_bytes = ~0ULL}.bytes()),
               Contains("'scratch'") && Contains("32 GiB"));
    CHECK_THAT(refusal(TestImage{.input_bytes = 47}.bytes()),
               Contains("'image' 47 bytes, but its shape needs 48"));
}

TEST_CASE("the estimate is the compiler's ticks at its own workpoint") {
    CHECK_FALSE(load(TestImage{}.bytes()).compiler_estimate_us);
    // 100 us of a 19.2 MHz timer at 925 MHz, which is half the workpoint.
    const TestImage image{.more_sections = {{"perf", SectionType::performance, pack(925, 0, 0, 0, 1920UL)}}};
    CHECK(load(image.bytes()).compiler_estimate_us.value_or(0) == Approx(50));
}

TEST_CASE("a profiled blob names each task's layer and engine") {
    const auto summary = [](const std::vector<TaskName>& names) {
        REQUIRE(names.size() == 1);
        return fmt::format("{}|{}|{}.{}", names[0].layer, names[0].type, names[0].unit, names[0].lane);
    };
    const TaskNames names = load(TestImage{.more_sections = {profiling_section()}}.bytes()).names;
    CHECK(summary(names.dma) == "copy||1.1");
    CHECK(summary(names.dpu) == "a/t_b?c|MatMul|1.0");
    CHECK(summary(names.shave) == "soft|Softmax|2.1");
    CHECK(load(TestImage{}.bytes()).names.empty());
}

TEST_CASE("names keep their UTF-8 and lose what would harm a terminal or JSON") {
    CHECK(load(TestImage{.network = "r\xC3\xA9seau\x1B\n\xFF\xC3"}.bytes()).network ==
          "r\xC3\xA9seau\\x1b\\x0a\\xff\\xc3");
}

}  // namespace vpu::test
