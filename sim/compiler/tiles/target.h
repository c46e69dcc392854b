#pragma once

#include "models/isa/address_map.h"
#include "models/npu/npu_parameters.h"
#include "sim/compiler/ir/passes.h"
#include "sim/compiler/ir/program.h"

namespace vpu::compiler {

namespace tile_pass {
constexpr Pass split_height{"split-height", "spread a layer's rows over the tiles"};
constexpr Pass split_channels{"split-channels", "spread a layer's output channels over the tiles"};
constexpr Pass tune_variants{"tune-variants", "choose the MPE mode and the shape of variants by their cost"};
constexpr Pass keep_in_cmx{"keep-in-cmx",
                           "keep activations in CMX between layers, with halos and broadcasts"};
constexpr Pass prefetch{"prefetch", "start transfers from DDR as soon as their buffers are free"};
constexpr Pass both_ports{"both-dma-ports", "share transfers between the two DMA ports"};
constexpr Pass pipelining{"pipelining", "cut neighbouring SHAVE and DPU layers into bands that overlap"};
constexpr Pass weight_sparsity{"weight-sparsity", "store and multiply only the nonzero weights"};
constexpr Pass narrow_weights{"narrow-weights",
                              "store the quantised weights of a float layer in 8 or 4 bits"};
constexpr Pass overlap_ports{"overlap-ports",
                             "move inputs and outputs in bands, while the first and last layers run"};
constexpr Pass vertical_fusion{"vertical-fusion",
                               "run chains of layers band by band where their tensors would spill"};
constexpr Pass activation_sparsity{"activation-sparsity",
                                   "skip the zeros that a ReLU leaves between convolutions", false};
constexpr Pass weight_compression{"weight-compression", "store weights compressed, for the DMA to expand",
                                  false};
constexpr Pass swizzling{"swizzling", "spread weights and activations over the banks of CMX"};
}  // namespace tile_pass

/// Buffers start and end at multiples of this, which is also the block that swizzling stays within.
constexpr std::int64_t cmx_block_bytes = 1024;
constexpr std::uint32_t cmx_first_byte = cmx_workspace_offset(encoded_platform);
constexpr int swizzle_key = 5;

/// What is being compiled, and for what.
struct Target {
    const Network& network;
    const NpuParameters& chip;
    int tiles = 0;
    const PassChoice& passes;
    std::int64_t scratch_bytes = 0;  ///< of each SHAVE, for kernels in the DSL

    [[nodiscard]] const Tensor& tensor(TensorId id) const { return network.tensors.at(id); }
    [[nodiscard]] const Traits& generation() const { return traits(static_cast<Platform>(chip.platform)); }
    /// The lookup tables come first in every tile, then the scratch, and then the `cmx_bytes` for tensors and
    /// weights.
    [[nodiscard]] static std::uint32_t curve_offset(std::size_t curve) {
        return cmx_first_byte + curve * most_curve_bytes;
    }
    [[nodiscard]] std::uint32_t scratch_offset(int core) const {
        return curve_offset(network.curves.size()) + core * scratch_bytes;
    }
    [[nodiscard]] std::uint32_t cmx_start() const { return scratch_offset(shaves_per_tile); }
    [[nodiscard]] std::int64_t cmx_bytes() const {
        return std::int64_t{chip.cmx.size_kib} * 1024 - cmx_start();
    }
    [[nodiscard]] double ddr_bytes_per_us() const {
        return chip.ddr.bandwidth_gb_s * chip.ddr.npu_share * 1e3;
    }
};

}  // namespace vpu::compiler
