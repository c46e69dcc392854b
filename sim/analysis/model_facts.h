#pragma once

#include <string_view>

#include "sim/analysis/analysis.h"

// What a blob's tasks tell about the model that it was compiled from.
namespace vpu {

/// Of the tasks in one row.
struct LayerFacts {
    int weight_bits = 0;             ///< of the widest constants that it multiplies by; 0 without any
    bool is_dense = false;           ///< it has weights, and no window
    bool computes_in_float = false;  ///< on the DPU
    bool multiplies = false;         ///< matrices, or as a convolution
    bool is_at_edge = false;         ///< it reads an input, or writes an output
    bool narrows_f32 = false, widens_to_f32 = false;
    bool unpacks_unsigned_weights = false;  ///< with a kernel
    bool is_attention = false;
    int transposed_input = -1;  ///< the one that a DMA reorders element by element
    std::string_view kernel;    ///< the operation of its longest SHAVE task
};

/// An input that a convolution or a dense layer takes as its data, which no mask, index or state is.
struct DataInput {
    int index = 0;
    const BlobTensor* tensor = nullptr;
    bool is_picture = false;  ///< of three colours
    bool is_planar = false;   ///< a picture with one colour after another

    /// The setting of `input_type` or `input_layout` for it.
    [[nodiscard]] CompileSetting given(const std::string& option, const std::string& value) const;
    [[nodiscard]] CompileSetting as_f16() const { return given("input_type", "f16"); }
    [[nodiscard]] CompileSetting as_interleaved() const { return given("input_layout", "NHWC:NCHW"); }
};

struct ModelFacts {
    std::vector<LayerFacts> layers;  ///< one for each row
    std::vector<DataInput> data_inputs;
    bool is_quantised = false;     ///< a good part of its MACs have weights of 8 bits or fewer
    bool unpacks_weights = false;  ///< with kernels, so that the DPUs see more bits than the model has
    bool has_exact_f32 = false;    ///< a kernel makes f32 from more than 16 bits, as from indices
    bool has_partial_management = false;
};

/// The result points into the blob and the timeline.
ModelFacts model_facts(const Blob& blob, const RunResult& run, const Analysis& analysis);

/// What moves enqueueing and the programming of barriers from the firmware to DMAs.
CompileSetting full_management();

}  // namespace vpu
