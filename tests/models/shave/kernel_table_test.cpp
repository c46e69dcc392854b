#include "models/shave/kernel_table.h"

#include <catch2/catch.hpp>
#include <fstream>
#include <string>

namespace vpu {

TEST_CASE("every row of the kernel table is found, and its neighbours are not") {
    std::ifstream table(VPU_SIM_SOURCE_DIR "/configs/shave/kernels.txt");
    int rows = 0;
    for (std::string line; std::getline(table, line);) {
        if (line.starts_with('#')) continue;
        const std::uint64_t fingerprint = std::stoull(line, nullptr, 16);
        REQUIRE(kernel_name(fingerprint) == line.substr(line.find(' ') + 1));
        REQUIRE(kernel_name(fingerprint - 1).empty());
        REQUIRE(kernel_name(fingerprint + 1).empty());
        ++rows;
    }
    CHECK(rows > 2000);
    CHECK(kernel_name(0).empty());
    CHECK(kernel_name(~std::uint64_t{0}).empty());
}

TEST_CASE("unknown code keeps its XXH3 fingerprint and gets no name") {
    ShaveCall call;
    call.arguments.tensors.resize(3);
    const std::array<std::uint8_t, 3> code{'a', 'b', 'c'};
    identify(call, code);
    CHECK(call.fingerprint == 0x78af5f94892f3950);
    CHECK(call.kernel.empty());
    CHECK(call.outputs == 1);
}

TEST_CASE("a call has no more outputs than tensors") {
    ShaveCall call;
    identify(call, {});
    CHECK(call.outputs == 0);
}

}  // namespace vpu
