#pragma once

#include <array>
#include <string>

#include "models/isa/platform.h"

namespace vpu {

/// What a generation can do. Rates and sizes that differ between its chips are parameters instead.
struct Traits {
    Platform platform;
    int most_tiles;
    int most_barrier_count;  ///< producers or consumers of one use
    int shave_vector_bits, shave_cmx_word_bits;
    bool has_shave_nn;
    bool has_dma_port_per_tile;  ///< a group of tiles begins with the port of its first one
    bool has_dma_lanes;          ///< a port has a list for DDR sources and one for CMX sources
    bool has_dma_profiling;      ///< otherwise a transfer is timed by two more that read the timer
    bool has_aligned_codec;      ///< BitCompactor pads to bytes, and can predict from the previous block
    bool has_fp16_codec;
    bool has_float_ppe;  ///< one float stage scales all sums; before, integer sums had a stage of their own
    bool has_encoders;   ///< we write its descriptors, so the reference compiler can target it

    // What Intel's software does for it.
    std::uint64_t code_in_blob;
    std::string_view architecture;
    bool enters_at_managed_inference;  ///< with no mapped inference before it
    std::uint32_t mapped_inference_version;
    bool driver_supplies_symbols;
    bool names_attention_whole;  ///< as one layer, and not by its parts
    double estimate_timer_mhz, estimate_dpu_mhz;
    int throughput_requests;         ///< that OpenVINO suggests
    std::uint32_t pci_id, stepping;  ///< by which it tells the generations apart
};

/// Oldest first.
inline constexpr auto generations = [] {
    const Traits npu3720{.platform = Platform::npu3720,
                         .most_tiles = 2,
                         .most_barrier_count = 256,
                         .shave_vector_bits = 128,
                         .shave_cmx_word_bits = 128,
                         .has_shave_nn = true,
                         .has_dma_port_per_tile = true,
                         .code_in_blob = 3,
                         .architecture = "NPU37XX",
                         .mapped_inference_version = 7,
                         .driver_supplies_symbols = true,
                         .estimate_timer_mhz = 38.4,
                         .estimate_dpu_mhz = 1300,
                         .throughput_requests = 4,
                         .pci_id = 0x7d1d,
                         .stepping = 4};
    const Traits npu4000{.platform = Platform::npu4000,
                         .most_tiles = real_max_tiles,
                         .most_barrier_count = 255,
                         .shave_vector_bits = 512,
                         .shave_cmx_word_bits = 256,
                         .has_dma_lanes = true,
                         .has_dma_profiling = true,
                         .has_aligned_codec = true,
                         .has_fp16_codec = true,
                         .has_encoders = true,
                         .code_in_blob = 4,
                         .architecture = "NPU40XX",
                         .mapped_inference_version = 11,
                         .names_attention_whole = true,
                         .estimate_timer_mhz = 19.2,
                         .estimate_dpu_mhz = 1850,
                         .throughput_requests = 8,
                         .pci_id = 0x643e,
                         .stepping = 4};
    Traits npu5010 = npu4000;
    npu5010.platform = Platform::npu5010;
    npu5010.has_float_ppe = true;
    npu5010.code_in_blob = 5;
    npu5010.architecture = "NPU50XX";
    npu5010.estimate_dpu_mhz = 2100;
    npu5010.pci_id = 0xb03e;
    Traits npu5020 = npu5010;
    npu5020.platform = Platform::npu5020;
    npu5020.code_in_blob = 5020;
    npu5020.enters_at_managed_inference = true;
    npu5020.pci_id = 0xfd3e;
    npu5020.stepping = 1;
    return std::array{npu3720, npu4000, npu5010, npu5020};
}();

/// Refuses a number that is no generation's.
const Traits& traits(Platform platform);

/// Refuses a code that is no generation's.
Platform platform_of_code(std::uint64_t code_in_blob);

/// The generations' numbers, with `before_last` in place of the last comma.
std::string list_platforms(std::string_view before_last);

}  // namespace vpu
