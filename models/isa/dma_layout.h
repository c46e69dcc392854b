#pragma once

#include <array>

#include "models/isa/barrier_fields.h"

// Fields are {byte, bit, width}.

namespace vpu::dma_3720 {

struct Side {
    Field address, width, stride, plane_stride;
};

constexpr Field link{0, 0, 40};
constexpr Field type{8, 0, 2};
constexpr Field ordered{8, 26, 1};
constexpr Field decompress{8, 28, 1};
constexpr Field barriers_on{8, 29, 1};
constexpr Field plane_bytes{32, 0, 32};
constexpr Field planes{36, 0, 8};
constexpr Side source{{16, 0, 64}, {48, 0, 32}, {52, 0, 32}, {40, 0, 32}};
constexpr Side destination{{24, 0, 64}, {56, 0, 32}, {60, 0, 32}, {44, 0, 32}};
constexpr BarrierFields barriers_1d{.wait{56, 0, 64}, .post{48, 0, 64}};
constexpr BarrierFields barriers_2d{.wait{72, 0, 64}, .post{64, 0, 64}};
constexpr Field start_after{80, 0, 32};
constexpr Field clean_after{84, 0, 32};

}  // namespace vpu::dma_3720

namespace vpu::dma_4000 {

struct Side {
    Field address, width;
    std::array<Field, 5> repeats;  ///< one less than each loop's count
    std::array<Field, 5> strides;
};

constexpr Field link{0, 0, 48};
constexpr Field loop_count{16, 0, 3};
constexpr Field ordered{16, 28, 1};
constexpr Field barriers_on{16, 29, 1};
constexpr Field fill{16, 30, 1};
constexpr Field source_list_mode{16, 35, 2};
constexpr Field destination_list_mode{16, 37, 2};
constexpr Field conversion{16, 39, 3};
constexpr Field acceleration{16, 42, 2};
constexpr Field profiling_id{16, 49, 12};
constexpr Field dynamic_task{16, 62, 1};
constexpr Field fill_pattern{32, 0, 32};
constexpr Side source{.address{40, 0, 48},
                      .width{24, 0, 32},
                      .repeats{{{96, 0, 32}, {112, 0, 32}, {128, 0, 16}, {130, 0, 16}, {136, 0, 16}}},
                      .strides{{{104, 0, 32}, {120, 0, 32}, {144, 0, 32}, {152, 0, 32}, {160, 0, 32}}}};
constexpr Side destination{.address{48, 0, 48},
                           .width{28, 0, 32},
                           .repeats{{{100, 0, 32}, {116, 0, 32}, {132, 0, 16}, {134, 0, 16}, {140, 0, 16}}},
                           .strides{{{108, 0, 32}, {124, 0, 32}, {148, 0, 32}, {156, 0, 32}, {164, 0, 32}}}};
constexpr BarrierFields barriers{
    .wait{72, 0, 64}, .post{64, 0, 64}, .wait_high{88, 0, 64}, .post_high{80, 0, 64}};
constexpr Field start_after{192, 0, 32};
constexpr Field clean_after{196, 0, 32};

// A gather keeps its list where other transfers keep their first two loops.
constexpr int indexed_list = 2;
constexpr Field list_size{96, 0, 32};
constexpr Field list_address{112, 0, 32};

// A transfer that decompresses keeps these where a fill keeps its pattern.
constexpr Field codec_type{32, 0, 2};  ///< 0 for bytes, 1 for 16-bit floats
constexpr Field codec_sparse{32, 3, 1};
constexpr Field codec_on{32, 4, 1};

}  // namespace vpu::dma_4000
