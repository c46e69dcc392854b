#pragma once

#include "sim/compiler/instructions/window.h"
#include "sim/compiler/ir/network.h"

// Every pass of this level. Those of turn.cpp and fusion.cpp aside, each is in a file of passes/.
namespace vpu::compiler::lowering {

// These rewrite the graph before it is lowered.

extern const Pass fuse_gelu_pass, fuse_swish_pass, fuse_layer_norm_pass, fuse_rms_norm_pass, fuse_gather_pass,
    fuse_pad_pass;
void fuse_gelu(Graph& graph);
void fuse_swish(Graph& graph);
void fuse_layer_norm(Graph& graph);
void fuse_rms_norm(Graph& graph);
void fuse_gather(Graph& graph);
void fuse_pad(Graph& graph);

// These choose how a node is lowered.

extern const Pass matmul_to_convolution_pass, scale_shift_to_depthwise_pass, low_precision_pass,
    fuse_dequantise_pass;
/// Multiplies the last axis by the filter of a 1x1 convolution.
View convolve_rows(Builder& builder, const View& left, const Filter& filter);
std::optional<View> matmul_to_convolution(Lowering& lowering, const View& left, const Node& node,
                                          bool transposed);

extern const Pass gather_in_dma_pass, reduce_in_dpu_pass, resize_in_dpu_pass;
/// A `ReduceSum`, `ReduceMean` or `ReduceMax`, if it is large enough and its layout suits.
std::optional<View> reduce_in_dpu(Builder& builder, const View& view, const Axes& axes, std::string_view op);
/// Along the last axis. Each result is a linear blend of the two elements around its place.
View blend_neighbours(Builder& builder, const View& view, std::span<const float> places);
/// With the centres of pixels at half coordinates.
View enlarge_bilinearly(Builder& builder, const View& image, std::int64_t down, std::int64_t across);

/// Whether a pool may read the view's bytes as they are.
bool stays_quantised(const Builder& builder, const View& view);
/// If the concatenation is quantised next, quantises its parts instead.
void quantise_parts(Lowering& lowering, const Node& concatenation, std::vector<View>& parts);
/// These set an operator up to read `u8`, and say whether they could.
bool load_quantised_filter(const Builder& builder, const View& input, const Filter& filter,
                           DpuOperator& work);
bool scale_quantised_sum(const Builder& builder, const View& first, const View& second, DpuOperator& work);

extern const Pass input_layout_in_dpu_pass, input_layout_on_shave_pass, input_layout_in_cmx_pass;
extern const Pass output_layout_in_dpu_pass, output_layout_on_shave_pass, output_layout_in_cmx_pass;
extern const Pass transpose_in_dpu_pass, convert_output_in_dpu_pass;

/// A view whose innermost axis is the layout's, or `view` if that is left to the move that follows. The
/// result is often in the layout; then its spare channels are zero.
View turn(Builder& builder, const View& view, const Layout& layout, bool for_output = false);
/// A view of `f16` as one of `f32`.
View widen_output(Builder& builder, const View& view);

// These rewrite the network.

extern const Pass fuse_scale_shift_pass, fuse_activations_pass, fuse_quantise_pass, fuse_permute_pass,
    average_pool_to_depthwise_pass, implicit_concat_pass, pack_first_layer_pass, align_softmax_pass,
    weights_in_place_pass, activations_in_ppe_pass;

/// Lets a DPU operator do the work of another that alone reads its `f16` result.
void fuse_operators(Network& network, const PassChoice& passes);

void average_pool_to_depthwise(Network& network);
void implicit_concat(Network& network);
void pack_first_layer(Network& network);
void align_softmax(Network& network);
void weights_in_place(Network& network);
void activations_in_ppe(Network& network);
/// Puts the two products of an attention next to each other, so that L3 can run them band by band.
void close_up_attention(Network& network);

/// The numbers of the instructions that touch a tensor, each once.
struct Uses {
    std::vector<int> writers, readers;
};

std::vector<Uses> uses_of(const Network& network);

/// Drops the instructions and tensors that no output needs. An instruction without outputs is one of them.
void remove_unused(Network& network);

}  // namespace vpu::compiler::lowering
