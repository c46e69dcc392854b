#include "sim/compiler/instructions/instruction_level.h"

#include "models/support/error.h"
#include "sim/compiler/instructions/lowering.h"
#include "sim/compiler/instructions/optimisations.h"
#include "sim/compiler/instructions/patterns.h"
#include "sim/compiler/instructions/precision.h"

namespace vpu::compiler {
namespace lowering {
namespace {

void lower_node(Lowering& lowering, const Node& node) {
    lowering.layer = node.name;
    lowering.layer_type = node.op;
    if (!lower_if_custom(lowering, node)) operator_of(node).lower(lowering, node);
}

/// Stands in for what a refused node would compute, so that later nodes are judged on their own.
void stand_in_for(Lowering& lowering, const std::vector<ValueId>& values) {
    for (const ValueId value : values) {
        const Value& described = lowering.graph.values[value];
        const Format format{is_wide_integer(described.type) ? described.type : DataType::f16};
        lowering.define(value, lowering.allocate_dense({}, format).broadcast(described.shape));
    }
}

/// The nodes that slide a window over an image, and those that lead to one.
std::vector<bool> nodes_before_windows(const Graph& graph) {
    std::vector<bool> values(graph.values.size()), nodes(graph.nodes.size());
    for (std::size_t index = graph.nodes.size(); index-- > 0;) {
        const Node& node = graph.nodes[index];
        nodes[index] =
            node.op.starts_with("Conv") || node.op.ends_with("Pool") ||
            std::ranges::any_of(node.outputs, [&](ValueId id) { return id != no_value && values[id]; });
        for (const ValueId id : node.inputs) {
            if (id != no_value && nodes[index]) values[id] = true;
        }
    }
    return nodes;
}

Network lower_nodes(const Graph& graph, const PassChoice& passes) {
    Lowering lowering(graph, passes);
    lowering.network.name = graph.name;
    std::vector<RefusedNode> refused = graph.unsupported;
    const auto attempt = [&](const std::vector<ValueId>& results, const auto& step) {
        const auto fail = [&](const char* reason) {
            refused.push_back({lowering.layer, lowering.layer_type, reason});
            stand_in_for(lowering, results);
        };
        try {
            step();
        } catch (const BadInput& error) {
            fail(error.what());
        } catch (const std::out_of_range&) {
            fail("its inputs and attributes do not fit one another");
        }
    };
    for (const ValueId input : graph.inputs) attempt({input}, [&] { add_input(lowering, input); });
    for (const ValueId mask : mask_inputs(graph)) attempt({mask}, [&] { saturate_input(lowering, mask); });
    const std::vector<bool> in_fp32 = nodes_in_fp32(graph);
    const std::vector<Leeway> leeway = leeway_of_nodes(graph);
    const std::vector<bool> before_windows = nodes_before_windows(graph);
    for (std::size_t index = 0; index < graph.nodes.size(); ++index) {
        lowering.leeway = leeway[index];
        lowering.in_fp32 = in_fp32[index];
        lowering.feeds_window = before_windows[index];
        attempt(graph.nodes[index].outputs, [&] { lower_node(lowering, graph.nodes[index]); });
    }
    lowering.in_fp32 = false;
    lowering.leeway = {};
    if (refused.size() == graph.unsupported.size()) {
        for (const ValueId output : graph.outputs) attempt({}, [&] { add_output(lowering, output); });
    }
    if (refused.empty()) return std::move(lowering.network);
    std::string text = "these nodes cannot be compiled:";
    for (const auto& [node, type, reason] : refused)
        text += fmt::format("\n  {} ({}): {}", node, type, reason);
    throw UnsupportedNodes(text, refused);
}

}  // namespace
}  // namespace lowering

Network lower_to_instructions(const Graph& graph, const PassChoice& passes) {
    using namespace lowering;
    Graph fused = graph;
    bypass_float_casts(fused);
    rewrite_softmax_guards(fused);
    saturate_mask_factors(fused);
    if (passes.runs(fuse_gelu_pass)) fuse_gelu(fused);
    if (passes.runs(fuse_swish_pass)) fuse_swish(fused);
    if (passes.runs(fuse_layer_norm_pass)) fuse_layer_norm(fused);
    fuse_root_mean_squares(fused);
    if (passes.runs(fuse_rms_norm_pass)) fuse_rms_norm(fused);
    if (passes.runs(fuse_gather_pass)) fuse_gather(fused);
    if (passes.runs(fuse_pad_pass)) fuse_pad(fused);
    remove_unused(fused);

    Network network = lower_nodes(fused, passes);
    remove_unused(network);
    if (passes.runs(average_pool_to_depthwise_pass)) average_pool_to_depthwise(network);
    fuse_operators(network, passes);
    if (passes.runs(implicit_concat_pass)) implicit_concat(network);
    if (passes.runs(pack_first_layer_pass)) pack_first_layer(network);
    if (passes.runs(align_softmax_pass)) align_softmax(network);
    if (passes.runs(weights_in_place_pass)) weights_in_place(network);
    close_up_attention(network);
    return network;
}

Network adapted_to(const Traits& generation, Network network, const PassChoice& passes) {
    using namespace lowering;
    if (!generation.has_float_ppe || !passes.runs(activations_in_ppe_pass)) return network;
    activations_in_ppe(network);
    fuse_operators(network, passes);
    if (passes.runs(implicit_concat_pass)) implicit_concat(network);
    return network;
}

std::span<const Pass> instruction_passes() {
    using namespace lowering;
    static const std::array all{
        fuse_gelu_pass,
        fuse_swish_pass,
        fuse_layer_norm_pass,
        fuse_rms_norm_pass,
        fuse_gather_pass,
        fuse_pad_pass,
        gather_in_dma_pass,
        reduce_in_dpu_pass,
        resize_in_dpu_pass,
        matmul_to_convolution_pass,
        scale_shift_to_depthwise_pass,
        low_precision_pass,
        fuse_dequantise_pass,
        input_layout_in_dpu_pass,
        input_layout_on_shave_pass,
        input_layout_in_cmx_pass,
        output_layout_in_dpu_pass,
        output_layout_on_shave_pass,
        output_layout_in_cmx_pass,
        transpose_in_dpu_pass,
        convert_output_in_dpu_pass,
        average_pool_to_depthwise_pass,
        fuse_scale_shift_pass,
        fuse_activations_pass,
        fuse_quantise_pass,
        fuse_permute_pass,
        implicit_concat_pass,
        pack_first_layer_pass,
        align_softmax_pass,
        weights_in_place_pass,
        activations_in_ppe_pass,
    };
    return all;
}

}  // namespace vpu::compiler
