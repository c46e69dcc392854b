#include <algorithm>
#include <cmath>
#include <numeric>
#include <sstream>

#include "sim/compiler/graph/onnx_tensor.h"
#include "sim/compiler/graph/steps.h"

namespace vpu::compiler {
namespace {

Shape same_shape(const Site& site) { return site.shape(); }
Shape of_pair(const Site& site) {
    if (site.node.inputs.size() > (site.node.op == "Where" ? 3 : 2)) refuse("it has too many inputs");
    return broadcast_shapes(site.shape(0), site.shape(1));
}

Shape of_where(const Site& site) { return broadcast_shapes(of_pair(site), site.shape(2)); }
Shape of_expand(const Site& site) { return broadcast_shapes(site.shape(), site.integers(1)); }
Shape of_fill(const Site& site) { return site.integers(0); }
Shape of_size(const Site& /*site*/) { return {}; }

Shape along_axis(const Site& site) {
    site.node.attributes["axis"] = static_cast<std::int64_t>(site.axis(-1));
    return site.shape();
}

Shape of_layer_norm(const Site& site) {
    for (std::size_t input = 1; input < (site.node.has(2) ? 3 : 2); ++input) {
        if (broadcast_shapes(site.shape(), site.shape(input)) != site.shape())
            refuse("its scale or bias is larger than its input");
    }
    return along_axis(site);
}

Shape per_channel(const Site& site) {
    const std::int64_t channels = site.shape()[axis_in(1, site.shape().size())];
    for (std::size_t input = 1; input < (site.node.op == "BatchNormalization" ? 5 : 3); ++input) {
        if (site.shape(input) != Shape{channels}) refuse("its input {} must have {} values", input, channels);
    }
    return site.shape();
}

Shape of_quantiser(const Site& site) {
    const std::int64_t scales = elements(site.shape(1));
    if ((scales != 1 && scales != site.shape()[site.axis(1)]) ||
        (site.node.has(2) && elements(site.shape(2)) != scales))
        refuse("its scales and zero points do not fit its input");
    if (scales != 1) site.node.attributes["axis"] = static_cast<std::int64_t>(site.axis(1));
    return site.shape();
}

Shape of_global_pool(const Site& site) {
    Shape shape = site.shape();
    std::fill(shape.begin() + axis_in(2, shape.size()), shape.end(), 1);
    return shape;
}

Shape of_matmul(const Site& site) {
    Shape left = site.shape(0), right = site.shape(1);
    const bool row = left.size() == 1, column = right.size() == 1;
    if (row) left.insert(left.begin(), 1);
    if (column) right.push_back(1);
    if (left.empty() || right.empty() || left.back() != right[right.size() - 2])
        refuse("{} cannot be multiplied by {}", shape_text(left), shape_text(right));
    Shape shape = broadcast_shapes({left.begin(), left.end() - 2}, {right.begin(), right.end() - 2});
    if (!row) shape.push_back(left[left.size() - 2]);
    if (!column) shape.push_back(right.back());
    return shape;
}

Shape of_gemm(const Site& site) {
    Shape left = site.shape(0), right = site.shape(1);
    if (site.node.number("transA", 0) != 0) std::ranges::reverse(left);
    if (site.node.number("transB", 0) != 0) std::ranges::reverse(right);
    if (left.size() != 2 || right.size() != 2 || left[1] != right[0])
        refuse("{} cannot be multiplied by {}", shape_text(left), shape_text(right));
    Shape shape{left[0], right[1]};
    if (site.node.has(2) && broadcast_shapes(shape, site.shape(2)) != shape)
        refuse("its bias is larger than its result");
    return shape;
}

Shape of_attention(const Site& site) {
    Shape shape = site.shape(0);
    const Shape& values = site.shape(2);
    if (shape.size() != values.size() || (shape.size() != 3 && shape.size() != 4))
        refuse("it needs inputs of three or four axes");
    shape.back() = values.back();
    if (shape.size() == 4) return shape;
    const std::int64_t query_heads = site.node.number("q_num_heads", 0),
                       value_heads = site.node.number("kv_num_heads", 0);
    if (value_heads < 1 || query_heads < 1 || query_heads >= max_elements)
        refuse("it needs its numbers of heads");
    shape.back() = values.back() / value_heads * query_heads;
    return shape;
}

Shape of_indexing(const Site& site) {
    if (site.node.number("batch_dims", 0) != 0) throw Unsupported("it has batch_dims");
    Shape shape = site.shape(1);
    const Shape& data = site.shape(0);
    if (shape.empty() || shape.back() > std::ssize(data)) refuse("its indices do not fit its data");
    if (site.node.op == "ScatterND") return data;
    const std::int64_t depth = shape.back();
    shape.pop_back();
    shape.insert(shape.end(), data.begin() + depth, data.end());
    return shape;
}

Shape of_reduction(const Site& site) {
    const Shape& input = site.shape();
    const Integers axes =
        site.node.op.starts_with("Arg") ? Integers{site.node.number("axis", 0)} : site.integers(1);
    std::vector<bool> reduced(input.size(), axes.empty() && site.node.number("noop_with_empty_axes", 0) == 0);
    for (const std::int64_t axis : axes) reduced[axis_in(axis, input.size())] = true;
    Shape shape;
    for (std::size_t axis = 0; axis < input.size(); ++axis) {
        if (!reduced[axis] || site.node.number("keepdims", 1) != 0)
            shape.push_back(reduced[axis] ? 1 : input[axis]);
    }
    return shape;
}

/// Scales or sizes are rewritten to cover every axis.
Shape of_resize(const Site& site) {
    if (site.node.attribute<std::string>("keep_aspect_ratio_policy", "stretch") != "stretch")
        throw Unsupported("it keeps the aspect ratio");
    Shape shape = site.shape();
    Integers axes(shape.size());
    std::iota(axes.begin(), axes.end(), 0);
    axes = site.node.attribute("axes", axes);
    site.node.attributes.erase("axes");
    const bool sized = !site.integers(3).empty();
    if ((sized ? site.integers(3).size() : site.reals(2).size()) != axes.size())
        refuse("it needs a size or a scale per axis");
    Reals scales(shape.size(), 1);
    for (std::size_t index = 0; index < axes.size(); ++index) {
        const std::size_t axis = axis_in(axes[index], shape.size());
        if (!sized) scales[axis] = site.reals(2)[index];
        const float scaled = static_cast<float>(shape[axis]) * scales[axis];
        if (!(scaled >= 0 && scaled < max_elements)) refuse("it has a scale of {}", scales[axis]);
        shape[axis] = sized ? site.integers(3)[index] : static_cast<std::int64_t>(scaled);
    }
    site.node.inputs.resize(2);
    if (sized) site.set_input(3, add_integers(site.graph, shape));
    if (!sized) site.set_input(2, add_constant(site.graph, DataType::f32, {std::ssize(scales)}, scales));
    return shape;
}

/// The pads are rewritten to cover every axis.
Shape of_pad(const Site& site) {
    Shape shape = site.shape();
    const Integers &given = site.integers(1), &axes = site.integers(3);
    const std::size_t count = site.node.has(3) ? axes.size() : shape.size();
    if (given.size() != 2 * count) refuse("it needs two pads per axis");
    Integers pads(2 * shape.size());
    for (std::size_t index = 0; index < given.size(); ++index) {
        const std::size_t axis =
            site.node.has(3) ? axis_in(axes[index % count], shape.size()) : index % count;
        if (given[index] <= -max_elements || given[index] >= max_elements)
            refuse("it has a pad of {}", given[index]);
        pads[index / count * shape.size() + axis] = given[index];
    }
    for (std::size_t index = 0; index < pads.size(); ++index) shape[index % shape.size()] += pads[index];
    site.node.inputs.resize(std::min<std::size_t>(site.node.inputs.size(), 3));
    site.set_input(1, add_integers(site.graph, pads));
    return shape;
}

struct ElementType {
    DataType type;
    bool is_boolean = false;
};

ElementType result_type(const Site& site) {
    const std::string& op = site.node.op;
    const auto as_input = [&](std::size_t index) {
        return ElementType{site.input(index).type, site.input(index).is_boolean};
    };
    if (op == "Cast") return {onnx_type(site.node.number("to", 0)), site.node.number("to", 0) == onnx_bool};
    if (op == "Where" || op == "RMSNormalization" || op == "DequantizeLinear" || op == "CastLike")
        return as_input(1);
    if (op == "QuantizeLinear") {
        const std::int64_t stated = site.node.number("output_dtype", 0);
        return site.node.has(2) ? as_input(2) : ElementType{stated != 0 ? onnx_type(stated) : DataType::u8};
    }
    if (op == "ConstantOfShape") return site.node.has(1) ? as_input(1) : ElementType{DataType::f32};
    if (op == "Shape" || op == "Size" || op.starts_with("Arg")) return {DataType::i64};
    if (op == "Equal" || op == "IsNaN" || op.starts_with("Less") || op.starts_with("Greater"))
        return {DataType::u8, true};
    return as_input(0);
}

using ShapeRule = Shape (*)(const Site&);

const std::map<std::string, ShapeRule, std::less<>>& shape_rules() {
    static const auto rules = [] {
        const std::vector<std::pair<const char*, ShapeRule>> groups = {
            {"Identity Cast CastLike Relu LeakyRelu Clip Sigmoid Tanh HardSigmoid HardSwish Gelu Erf Elu "
             "Selu Celu "
             "Softplus Softsign Mish Exp Log Sqrt Reciprocal Neg Abs Sign Floor Ceil Round Sin Cos Tan Asin "
             "Acos Atan Sinh Cosh Asinh Acosh Atanh Not Trilu IsNaN Swish CumSum RotaryEmbedding "
             "LRN LpNormalization",
             same_shape},
            {"Add Sub Mul Div Pow Mod Min Max PRelu And Or Xor Equal Less LessOrEqual Greater GreaterOrEqual",
             of_pair},
            {"ReduceMean ReduceSum ReduceMax ReduceMin ReduceProd ReduceL1 ReduceL2 ReduceSumSquare ArgMax "
             "ArgMin",
             of_reduction},
            {"Conv ConvTranspose MaxPool AveragePool", infer_window},
            {"GlobalAveragePool GlobalMaxPool", of_global_pool},
            {"BatchNormalization InstanceNormalization", per_channel},
            {"LayerNormalization RMSNormalization", of_layer_norm},
            {"Softmax LogSoftmax", along_axis},
            {"QuantizeLinear DequantizeLinear", of_quantiser},
            {"MatMul", of_matmul},
            {"Gemm", of_gemm},
            {"Einsum", infer_einsum},
            {"GatherND ScatterND", of_indexing},
            {"Attention", of_attention},
            {"Where", of_where},
            {"Expand", of_expand},
            {"ConstantOfShape", of_fill},
            {"Size", of_size},
            {"Resize", of_resize},
            {"Pad", of_pad},
            {"Reshape Flatten Squeeze Unsqueeze Transpose Concat Split Slice Gather Tile DepthToSpace "
             "SpaceToDepth Shape Range GatherElements",
             infer_movement},
            // These become other operators first.
            {"Constant Dropout Upsample GroupNormalization Sum Mean", same_shape}};
        std::map<std::string, ShapeRule, std::less<>> table;
        for (const auto& [names, rule] : groups) {
            std::istringstream words(names);
            for (std::string op; words >> op;) table[op] = rule;
        }
        return table;
    }();
    return rules;
}

}  // namespace

bool is_known_operator(std::string_view op) { return shape_rules().contains(op); }

void infer_shapes(const Site& site) {
    // A rule may add values, which moves those that there are.
    Shape shape = shape_rules().at(site.node.op)(site);
    elements(shape);
    site.output().shape = std::move(shape);
    const auto [type, is_boolean] = result_type(site);
    if (type == DataType::unknown) throw Unsupported("the type of its result is not supported");
    for (const ValueId output : site.node.outputs) {
        site.graph.values[output].type = type;
        site.graph.values[output].is_boolean = is_boolean;
    }
}

}  // namespace vpu::compiler
