#pragma once

#include "models/isa/barrier_fields.h"
#include "models/isa/platform.h"

// Fields are {byte, bit, width}.

namespace vpu {

struct ShaveLayout {
    // The range.
    Field type, code, code_bytes;
    // The invocation.
    Field range, arguments, profiling_record;
    BarrierFields barriers;
    Field start_after, clean_after, tile, range_index, next;
};

constexpr ShaveLayout shave_3720{
    .type{0, 0, 8},
    .code{8, 0, 32},
    .code_bytes{12, 0, 32},
    .range{0, 0, 32},
    .arguments{4, 0, 32},
    .profiling_record{12, 0, 32},
    .barriers{.wait{16, 0, 64}, .post{24, 0, 64}},
    .start_after{40, 0, 32},
    .clean_after{44, 0, 32},
    .tile{52, 0, 8},
    .range_index{56, 0, 32},
};

constexpr ShaveLayout shave_4000{
    .type{0, 0, 8},
    .code{16, 0, 64},
    .code_bytes{24, 0, 32},
    .range{0, 0, 64},
    .arguments{8, 0, 64},
    .profiling_record{24, 0, 64},
    .barriers{.wait{40, 0, 64}, .post{56, 0, 64}, .wait_high{32, 0, 64}, .post_high{48, 0, 64}},
    .start_after{72, 0, 32},
    .clean_after{76, 0, 32},
    .tile{84, 0, 8},
    .range_index{88, 0, 32},
    .next{92, 0, 32},
};

constexpr const ShaveLayout& shave_layout(Platform platform) {
    return platform == Platform::npu3720 ? shave_3720 : shave_4000;
}

constexpr int first_cache_range_type = 5;
constexpr int prefetch_range_type = 8;

struct TensorReferenceLayout {
    std::size_t bytes;
    Field address, is_static, rank, sizes, strides, type, order, location;
};

constexpr TensorReferenceLayout tensor_reference{
    40, {0, 0, 64}, {8, 0, 32}, {12, 0, 32}, {16, 0, 32}, {20, 0, 32}, {24, 0, 32}, {28, 0, 64}, {36, 0, 32}};

/// Up to OpenVINO 2026.2 the address has 32 bits.
constexpr TensorReferenceLayout narrow_tensor_reference{
    36, {0, 0, 32}, {4, 0, 32}, {8, 0, 32}, {12, 0, 32}, {16, 0, 32}, {20, 0, 32}, {24, 0, 64}, {32, 0, 32}};

}  // namespace vpu
