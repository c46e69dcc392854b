#include "sim/compiler/instructions/precision.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/values/float16.h"
#include "sim/compiler/instructions/patterns.h"

namespace vpu::compiler::lowering {
namespace {

bool is_one_of(const Node& node, std::initializer_list<std::string_view> ops) {
    return std::ranges::count(ops, node.op) > 0;
}

bool only_moves(const Node& node) {
    return is_one_of(node, {"Concat", "Expand", "Flatten", "Identity", "Reshape", "Slice", "Split", "Squeeze",
                            "Tile", "Transpose", "Unsqueeze"});
}

bool compares(const Node& node) {
    return is_one_of(node, {"Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual"});
}

bool magnifies_rounding(const Graph& graph, const Node& node) {
    if (node.op == "Cast") return !is_float(graph.values[node.outputs[0]].type);
    return compares(node) || is_one_of(node, {"Acos", "Acosh", "ArgMax", "ArgMin", "Atanh", "Ceil", "Cos",
                                              "Floor", "Log", "Mod", "Round", "Sin", "Tan"});
}

/// Its results can be far smaller than its operands.
bool fades(const Graph& graph, const Node& node) {
    if (node.op == "Mul")
        return !graph.values[node.inputs[0]].constant && !graph.values[node.inputs[1]].constant;
    return is_one_of(node, {"Exp", "Pow", "ReduceProd", "ReduceSumSquare", "Sigmoid", "Softmax", "Softplus"});
}

bool is_rounding_cast(const Graph& graph, const Node& node) {
    return node.op == "Cast" && graph.values[node.outputs[0]].type == DataType::f16;
}

bool has_fp32_form(const Graph& graph, const Node& node) {
    const auto is_real = [&](ValueId value) {
        return value != no_value && is_float(graph.values[value].type);
    };
    if (std::ranges::none_of(node.inputs, is_real) && std::ranges::none_of(node.outputs, is_real))
        return false;
    if (is_rounding_cast(graph, node)) return false;
    if (node.op == "MatMul") return is_outer_product(graph, node);
    if (is_one_of(node, {"Gather", "GatherElements"})) return !graph.values[node.inputs[0]].constant;
    return only_moves(node) || magnifies_rounding(graph, node) || fades(graph, node) ||
           node.op.starts_with("Reduce") ||
           is_one_of(node, {"Abs", "Add", "Cast", "Clip", "CumSum", "Div", "Max", "Min", "Mul", "Neg", "Pad",
                            "Reciprocal", "Relu", "Sign", "Sqrt", "Sub", "Where"});
}

bool widens(const Graph& graph, const Node& node) {
    return node.op == "Cast" && is_wide_integer(graph.values[node.inputs[0]].type);
}

/// Why a value may have elements beyond the range of fp16, which fp32 would keep.
enum class Range : std::uint8_t { plain, by_constant, by_data };

/// Whether a constant keeps the node's results from being tiny.
bool has_floor(const Patterns& patterns, const Node& node) {
    if (!is_one_of(node, {"Add", "Clip", "Max", "Sub"})) return false;
    const auto operands = std::span(node.inputs).first(std::min<std::size_t>(node.inputs.size(), 2));
    return std::ranges::any_of(operands, [&](ValueId input) {
        const float number = patterns.scalar(input).value_or(0);
        return (is_one_of(node, {"Add", "Sub"}) ? std::abs(number) : number) >= least_normal_f16;
    });
}

std::vector<Range> ranges_of(const Graph& graph, const Patterns& patterns) {
    std::vector<Range> ranges(graph.values.size());
    for (const ValueId input : graph.inputs) {
        if (graph.values[input].type == DataType::f32) ranges[input] = Range::by_data;
    }
    for (const Node& node : graph.nodes) {
        if (!has_fp32_form(graph, node) || has_floor(patterns, node)) continue;
        Range range = is_one_of(node, {"Div", "Mul"}) ? Range::by_constant : Range::plain;
        if (fades(graph, node) || widens(graph, node)) range = Range::by_data;
        for (const ValueId input : node.inputs) {
            if (input == no_value) continue;
            const auto* numbers = std::get_if<std::vector<float>>(graph.values[input].constant.get());
            const bool is_tiny = numbers != nullptr && is_faint(largest_magnitude(*numbers));
            range = std::max({range, ranges[input], is_tiny ? Range::by_constant : Range::plain});
        }
        for (const ValueId output : node.outputs) {
            if (is_float(graph.values[output].type)) ranges[output] = range;
        }
    }
    return ranges;
}

/// Whether the node makes much of an operand's tiny elements, and that may have some. An epsilon in a divisor
/// need not be exact.
bool magnifies_range(const Graph& graph, const Patterns& patterns, const std::vector<Range>& ranges,
                     const Node& node) {
    if (node.op == "Div") return ranges[node.inputs[1]] == Range::by_data;
    const auto is_near_zero = [&](ValueId value) {
        return std::abs(patterns.scalar(value).value_or(1)) < least_normal_f16;
    };
    const bool magnifies = is_one_of(node, {"Log", "Reciprocal", "Sign", "Sqrt"}) ||
                           (node.op == "Pow" && patterns.scalar(node.inputs[1]).value_or(0) < 1) ||
                           (node.op == "Cast" && graph.values[node.outputs[0]].is_boolean) ||
                           (compares(node) && std::ranges::any_of(node.inputs, is_near_zero));
    return magnifies && std::ranges::any_of(node.inputs, [&](ValueId input) {
               return input != no_value && ranges[input] != Range::plain;
           });
}

/// All that reaches a value through nothing but moves and these operators.
std::set<ValueId> sources_of(const Graph& graph, const Patterns& patterns, ValueId sum,
                             std::initializer_list<std::string_view> ops) {
    std::set<ValueId> seen;
    for (std::vector<ValueId> open{sum}; !open.empty();) {
        const ValueId value = open.back();
        open.pop_back();
        if (value == no_value || !is_float(graph.values[value].type) || !seen.insert(value).second) continue;
        const Node* node = patterns.writer(value);
        if (node != nullptr && (only_moves(*node) || is_one_of(*node, ops)))
            open.insert(open.end(), node->inputs.begin(), node->inputs.end());
    }
    return seen;
}

/// The inputs and constants that reach a value through nothing but moves, sums and selections.
std::set<ValueId> terms_of(const Graph& graph, const Patterns& patterns, ValueId sum) {
    std::set<ValueId> terms = sources_of(graph, patterns, sum, {"Add", "Where"});
    std::erase_if(terms, [&](ValueId value) { return patterns.writer(value) != nullptr; });
    return terms;
}

/// What a softmax's scores and an attention's mask are made of, or `no_value`.
ValueId masked_operand(const Node& node) {
    if (node.op == "Attention" && node.inputs.size() > 3) return node.inputs[3];
    return node.op == "Softmax" ? node.inputs[0] : no_value;
}

/// An input may, for all that the graph says.
bool may_hold_minus_infinity(const Graph& graph, const Patterns& patterns, ValueId mask) {
    return std::ranges::any_of(terms_of(graph, patterns, mask), [&](ValueId term) {
        const auto* numbers = std::get_if<std::vector<float>>(graph.values[term].constant.get());
        return numbers == nullptr ||
               std::ranges::count(*numbers, -std::numeric_limits<float>::infinity()) > 0;
    });
}

/// The smallest tensor that tells which of a softmax's rows are wholly masked.
ValueId mask_of(const Graph& graph, const Patterns& patterns, const Node& softmax) {
    const ValueId scores = softmax.inputs[0];
    const Shape& shape = graph.values[scores].shape;
    if (softmax.number("axis", -1) != std::ssize(shape) - 1) return no_value;
    const auto masks = [&](ValueId value) { return may_hold_minus_infinity(graph, patterns, value); };
    const ValueId first = patterns.input(scores, "Add", 0), second = patterns.input(scores, "Add", 1);
    if (masks(first) == masks(second)) return masks(scores) ? scores : no_value;
    const ValueId mask = masks(first) ? first : second;
    return graph.values[mask].shape.empty() ? scores : mask;
}

/// The node that takes the root of `sum`, if that is a mean or a sum of squares, with or without an epsilon.
std::optional<Node> root_of_squares(const Graph& graph, const Patterns& patterns, const Node& root) {
    ValueId sum = root.inputs[0];
    float epsilon = 0;
    for (const std::size_t side : {0, 1}) {
        if (const std::optional<float> added = patterns.scalar(patterns.input(root.inputs[0], "Add", side))) {
            epsilon = *added;
            sum = patterns.input(root.inputs[0], "Add", 1 - side);
        }
    }
    // Constant factors and further reductions may lie between the squares and the epsilon.
    const Shape& reduced = graph.values[sum].shape;
    const Node* reduction = nullptr;
    double gain = 1;  // of the mean
    int reductions = 0;
    bool keeps_axes = true;
    ValueId x = no_value;
    for (const Node* step = patterns.writer(sum); step != nullptr && x == no_value;) {
        ValueId terms = step->inputs.at(0);
        if (step->op == "Mul" && patterns.scalar(step->inputs[1]).value_or(0) > 0) {
            gain *= *patterns.scalar(step->inputs[1]);
        } else if (is_one_of(*step, {"ReduceMean", "ReduceSum", "ReduceSumSquare"}) &&
                   step->number("noop_with_empty_axes", 0) == 0) {
            reduction = step;
            ++reductions;
            keeps_axes = keeps_axes && step->number("keepdims", 1) != 0;
            if (step->op != "ReduceMean")
                gain *= static_cast<double>(volume(graph.values[terms].shape)) /
                        static_cast<double>(volume(graph.values[step->outputs[0]].shape));
            x = step->op == "ReduceSumSquare" ? terms : patterns.squared(terms);
            if (x != no_value && graph.values[x].shape != graph.values[terms].shape) return std::nullopt;
        } else {
            break;
        }
        step = patterns.writer(terms);
    }
    constexpr double most_gain = 0x1p30;
    // Before its factor, the root must fit fp16 too.
    if (x == no_value || gain > most_gain || gain < 1 / most_gain || epsilon / gain > most_gain)
        return std::nullopt;

    Node fused{root.name,
               "RootMeanSquare",
               {x, reduction->has(1) ? reduction->inputs[1] : no_value},
               root.outputs,
               {{"epsilon", static_cast<float>(epsilon / gain)},
                {"factor", static_cast<float>(std::sqrt(gain))},
                {"inverse", std::int64_t{root.op == "Pow" && patterns.is_about(root.inputs[1], -0.5)}}}};
    if (reductions == 1) return fused;
    const Shape& shape = graph.values[x].shape;
    if (shape.size() != reduced.size() || !keeps_axes) return std::nullopt;
    Axes axes;
    for (int axis = 0; axis < std::ssize(shape); ++axis) {
        if (shape[axis] != reduced[axis]) axes.push_back(axis);
    }
    fused.attributes["axes"] = axes;
    return fused;
}

}  // namespace

void bypass_float_casts(Graph& graph) {
    std::vector<ValueId> source(graph.values.size());
    std::iota(source.begin(), source.end(), 0);
    for (Node& node : graph.nodes) {
        // A cast to integers shows that an earlier one rounded.
        if (node.op == "Cast" && !is_float(graph.values[node.outputs[0]].type) &&
            graph.values[node.inputs[0]].type == DataType::f16)
            continue;
        for (ValueId& input : node.inputs) input = input == no_value ? no_value : source[input];
        if (node.op == "Cast" && is_float(graph.values[node.inputs[0]].type) &&
            is_float(graph.values[node.outputs[0]].type))
            source[node.outputs[0]] = node.inputs[0];
    }
}

void fuse_root_mean_squares(Graph& graph) {
    const Patterns patterns(graph);
    for (Node& node : graph.nodes) {
        const ValueId exponent = node.op == "Pow" ? node.inputs[1] : no_value;
        if (node.op != "Sqrt" && !patterns.is_about(exponent, 0.5) && !patterns.is_about(exponent, -0.5))
            continue;
        if (std::optional<Node> fused = root_of_squares(graph, patterns, node)) node = std::move(*fused);
    }
}

void rewrite_softmax_guards(Graph& graph) {
    const Patterns patterns(graph);
    for (Node& node : graph.nodes) {
        if (node.op != "Where" || patterns.scalar(node.inputs[1]) != 0) continue;
        const ValueId weights = node.inputs[2];
        const Node* softmax = patterns.writer(weights, "Softmax");
        if (softmax == nullptr || patterns.input(node.inputs[0], "IsNaN") != weights) continue;
        if (const ValueId mask = mask_of(graph, patterns, *softmax); mask != no_value)
            node = {node.name, "ClearMaskedRows", {weights, mask}, node.outputs, {}};
    }
}

void saturate_mask_factors(Graph& graph) {
    const Patterns patterns(graph);
    std::set<ValueId> scores;
    for (const Node& node : graph.nodes)
        scores.merge(sources_of(graph, patterns, masked_operand(node), {"Add", "Sub", "Where"}));
    for (Node& node : graph.nodes) {
        if (node.op != "Mul" || !scores.contains(node.outputs[0])) continue;
        for (ValueId& operand : node.inputs) {
            const float factor = patterns.scalar(operand).value_or(0);
            if (std::abs(factor) < least_mask_factor) continue;
            Value saturated = graph.values[operand];  // others may read the constant too
            saturated.constant =
                std::make_shared<Constant>(std::vector{std::clamp(factor, -max_f16, max_f16)});
            operand = static_cast<ValueId>(graph.values.size());
            graph.values.push_back(std::move(saturated));
        }
    }
}

std::set<ValueId> mask_inputs(const Graph& graph) {
    const Patterns patterns(graph);
    std::set<ValueId> masks;
    for (const Node& node : graph.nodes) {
        const bool attends = node.op == "Attention";
        for (const ValueId term : terms_of(graph, patterns, masked_operand(node))) {
            const Value& value = graph.values[term];
            if (!value.constant &&
                (attends || volume(value.shape) < volume(graph.values[node.inputs[0]].shape)))
                masks.insert(term);
        }
    }
    return masks;
}

std::vector<bool> nodes_in_fp32(const Graph& graph) {
    // A value is rounded if fp16 had to compute it, and counts if it comes from wide integers.
    std::vector<bool> rounded(graph.values.size()), counts(graph.values.size());
    const auto any = [](const std::vector<ValueId>& values, const std::vector<bool>& marks) {
        return std::ranges::any_of(values, [&](ValueId value) { return value != no_value && marks[value]; });
    };
    const auto can_be_exact = [&](const Node& node) {
        return has_fp32_form(graph, node) && !any(node.inputs, rounded);
    };
    for (const Node& node : graph.nodes) {
        for (const ValueId output : node.outputs) {
            if (!is_float(graph.values[output].type)) continue;
            rounded[output] = !can_be_exact(node);
            counts[output] = widens(graph, node) || any(node.inputs, counts);
        }
    }

    const Patterns patterns(graph);
    const std::vector<Range> ranges = ranges_of(graph, patterns);
    std::vector<bool> wanted(graph.values.size()), ranged(graph.values.size()), result(graph.nodes.size());
    for (const ValueId output : graph.outputs) wanted[output] = counts[output];
    for (std::size_t index = graph.nodes.size(); index-- > 0;) {
        const Node& node = graph.nodes[index];
        const bool keeps_range =
            has_fp32_form(graph, node) &&
            (magnifies_range(graph, patterns, ranges, node) || any(node.outputs, ranged));
        result[index] = keeps_range || (can_be_exact(node) &&
                                        (magnifies_rounding(graph, node) || any(node.outputs, wanted)));
        for (const ValueId input : node.inputs) {
            if (!result[index] || input == no_value || !is_float(graph.values[input].type)) continue;
            wanted[input] = true;
            if (keeps_range && ranges[input] != Range::plain) ranged[input] = true;
        }
    }
    return result;
}

std::vector<Leeway> leeway_of_nodes(const Graph& graph) {
    std::vector<Leeway> of_value(graph.values.size(), {true, true}), result(graph.nodes.size());
    const auto restrict_to = [](Leeway& leeway, Leeway other) {
        leeway = {leeway.below && other.below, leeway.above && other.above};
    };
    for (const ValueId output : graph.outputs) of_value[output] = {};
    for (std::size_t index = graph.nodes.size(); index-- > 0;) {
        const Node& node = graph.nodes[index];
        Leeway& leeway = result[index];
        if (graph.values[node.outputs[0]].is_boolean || node.op == "Sigmoid") {
            leeway = {true, true};
        } else if (is_one_of(node, {"ArgMax", "Attention", "ClearMaskedRows", "Exp", "GlobalMaxPool",
                                    "MaxPool", "ReduceMax", "Relu", "Softmax"})) {
            leeway.below = true;
        } else if (only_moves(node) ||
                   is_one_of(node, {"Add", "Cast", "Clip", "Gather", "GatherElements", "Max", "Min", "Mul",
                                    "Neg", "Pad", "ScatterND", "Sub", "Where"})) {
            leeway = {true, true};
            for (const ValueId output : node.outputs) restrict_to(leeway, of_value[output]);
        }
        const Leeway mirrored{leeway.above, leeway.below};
        for (std::size_t place = 0; place < node.inputs.size(); ++place) {
            const bool is_negated = node.op == "Neg" || (node.op == "Sub" && place == 1);
            if (node.inputs[place] != no_value)
                restrict_to(of_value[node.inputs[place]], is_negated ? mirrored : leeway);
        }
        if (node.op == "Sub" && graph.values[node.inputs[1]].constant) leeway = mirrored;
        // A bound that fp16 cannot reach does nothing.
        leeway.below |= is_one_of(node, {"Clip", "Max"});
        leeway.above |= is_one_of(node, {"Clip", "Min"});
    }
    return result;
}

}  // namespace vpu::compiler::lowering
