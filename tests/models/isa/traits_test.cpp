#include "models/isa/traits.h"

#include <catch2/catch.hpp>

namespace vpu {

TEST_CASE("each generation has a number and a code of its own") {
    for (const Traits& generation : generations) {
        CHECK(&traits(generation.platform) == &generation);
        CHECK(platform_of_code(generation.code_in_blob) == generation.platform);
    }
}

TEST_CASE("a number between two generations has no traits") {
    CHECK_THROWS_WITH(traits(static_cast<Platform>(4500)),
                      "there is no platform 4500; 3720, 4000, 5010 and 5020 are supported");
}

}  // namespace vpu
