#include "models/values/float16_runs.h"

#include <catch2/catch.hpp>
#include <numeric>

#include "models/values/float16.h"

namespace vpu {

TEMPLATE_TEST_CASE("runs of fp16 are converted as each value alone is", "", float, double) {
    // Every code, and a few more for the end of a run.
    std::vector<std::uint16_t> codes((1 << 16) + 3);
    std::iota(codes.begin(), codes.end(), std::uint16_t{0});
    std::vector<TestType> reals(codes.size());
    widen_f16(reinterpret_cast<const std::uint8_t*>(codes.data()), std::span(reals));
    CHECK(std::ranges::equal(codes, reals, [](std::uint16_t code, TestType real) {
        return std::isnan(real) ? std::isnan(from_f16(code)) : real == from_f16(code);
    }));

    // Onto a tie, and just beyond one by less than a float holds.
    const double factor = GENERATE(1.0, 1 + 0x1p-11, 1 + 0x1p-11 + 0x1p-40, 0.5, 1.0007);
    ValueCounts expected;
    for (TestType& real : reals) {
        real = static_cast<TestType>(std::isinf(real) ? 0 : real < 0 ? 2 * real : real * factor);
        expected.note_f16(static_cast<float>(real));
    }
    const ValueCounts counts =
        narrow_to_f16<TestType>(reals.data(), reals.size(), reinterpret_cast<std::uint8_t*>(codes.data()));
    CHECK(std::ranges::equal(codes, reals, {}, {},
                             [](TestType real) { return to_f16(static_cast<float>(real)); }));
    CHECK(counts.largest_f16 == expected.largest_f16);
    CHECK(counts.highest_f16 == expected.highest_f16);
}

}  // namespace vpu
