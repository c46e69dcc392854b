#include "models/isa/unread_fields.h"

#include <catch2/catch.hpp>

#include "support/descriptors.h"

namespace vpu::test {

using Catch::Contains;

TEST_CASE("a field that nothing models is refused by its name") {
    const Platform platform = GENERATE(Platform::npu3720, Platform::npu4000, Platform::npu5010);
    const bool is_oldest = platform == Platform::npu3720;
    const Record invariant = invariant_record(platform), variant = variant_record(platform);
    CHECK_NOTHROW(require_modelled_invariant(platform, invariant));
    CHECK_NOTHROW(require_modelled_variant(platform, variant));

    const Field pool_opt_en = is_oldest ? Field{48, 25, 1} : Field{36, 25, 1};
    CHECK_THROWS_WITH(require_modelled_invariant(platform, with(invariant, {{pool_opt_en, 1}})),
                      Contains("its field pool_opt_en is 0x1"));
    const Field conv_cond{variant_layout(platform).nthw_ntk.byte, 3, 1};
    CHECK_THROWS_WITH(require_modelled_variant(platform, with(variant, {{conv_cond, 1}})),
                      Contains("conv_cond"));
}

TEST_CASE("a field that the compiler always sets may hold only that") {
    const Record invariant = invariant_record(Platform::npu4000);
    const Field base_offset_a{84, 0, 32};
    CHECK_NOTHROW(require_modelled_invariant(Platform::npu4000, with(invariant, {{base_offset_a, 0x200}})));
    CHECK_THROWS_WITH(
        require_modelled_invariant(Platform::npu4000, with(invariant, {{base_offset_a, 0x201}})),
        Contains("base_offset_a"));
}

TEST_CASE("a reserved bit is refused by its place") {
    Record dma(dma_descriptor_bytes(Platform::npu4000));
    CHECK_NOTHROW(require_modelled_dma(Platform::npu4000, dma));
    dma[184] = 4;
    CHECK_THROWS_WITH(require_modelled_dma(Platform::npu4000, dma), Contains("reserved bit 2 of byte 184"));
}

}  // namespace vpu::test
