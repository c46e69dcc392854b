
#include "sim/compiler/graph/steps.h"

namespace vpu::compiler {
namespace {

/// An attribute that a later opset made an input.
struct MovedAttribute {
    std::string_view op, key;
    std::size_t input;
};

const std::vector<MovedAttribute> moved_attributes = {{"Clip", "min", 1},
                                                      {"Clip", "max", 2},
                                                      {"Pad", "pads", 1},
                                                      {"Pad", "value", 2},
                                                      {"Slice", "starts", 1},
                                                      {"Slice", "ends", 2},
                                                      {"Slice", "axes", 3},
                                                      {"Squeeze", "axes", 1},
                                                      {"Unsqueeze", "axes", 1},
                                                      {"Split", "split", 1},
                                                      {"Reduce", "axes", 1},
                                                      {"Constant", "value_int", 0},
                                                      {"Constant", "value_ints", 0},
                                                      {"Constant", "value_float", 0},
                                                      {"Constant", "value_floats", 0}};

ValueId as_constant(Graph& graph, const Attribute& attribute) {
    if (const auto* list = std::get_if<Integers>(&attribute)) return add_integers(graph, *list);
    if (const auto* list = std::get_if<Reals>(&attribute))
        return add_constant(graph, DataType::f32, {std::ssize(*list)}, *list);
    if (const auto* one = std::get_if<std::int64_t>(&attribute))
        return add_constant(graph, DataType::i64, {}, Integers{*one});
    if (const auto* one = std::get_if<float>(&attribute))
        return add_constant(graph, DataType::f32, {}, Reals{*one});
    refuse("an attribute has text in place of numbers");
}

void move_attributes(const Site& site) {
    const std::string_view op =
        site.node.op.starts_with("Reduce") ? std::string_view("Reduce") : site.node.op;
    for (const MovedAttribute& moved : moved_attributes) {
        const auto found = site.node.attributes.find(moved.key);
        if (moved.op != op || found == site.node.attributes.end()) continue;
        site.set_input(moved.input, as_constant(site.graph, found->second));
        site.node.attributes.erase(found);
    }
}

/// Nodes that stand for one. Each reads the result of the one before it.
class Chain {
public:
    explicit Chain(const Site& site) : graph_(site.graph), original_(site.node), last_(site.node.inputs[0]) {}

    Chain& then(const std::string& op, std::vector<ValueId> operands = {},
                decltype(Node::attributes) attributes = {}) {
        const std::string step = fmt::format("{}#{}", original_.name, nodes_.size());
        operands.insert(operands.begin(), last_);
        last_ = static_cast<ValueId>(graph_.values.size());
        graph_.values.push_back({step, DataType::unknown, {}, {}});
        nodes_.push_back({step, op, std::move(operands), {last_}, std::move(attributes)});
        return *this;
    }

    Chain& reshape(const Shape& shape) { return then("Reshape", {add_integers(graph_, shape)}); }

    std::vector<Node> end() {
        nodes_.back().name = original_.name;
        nodes_.back().outputs = original_.outputs;
        return nodes_;
    }

private:
    Graph& graph_;
    const Node& original_;
    ValueId last_;
    std::vector<Node> nodes_;
};

/// Before opset 13, a softmax ran over all the axes from its own on.
std::vector<Node> flattened_softmax(const Site& site) {
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): adding a value moves the others
    const Shape shape = site.shape();
    const std::size_t axis = site.axis(1);
    site.node.attributes["axis"] = static_cast<std::int64_t>(axis);
    const std::int64_t length = elements(std::span(shape).subspan(axis));
    if (length == shape[axis]) return {site.node};
    return Chain(site).reshape({-1, length}).then(site.node.op).reshape(shape).end();
}

/// Scale and bias are per group in opset 18, and per channel from 21.
std::vector<Node> group_normalisation(const Site& site) {
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): adding a value moves the others
    const Shape shape = site.shape();
    const std::int64_t groups = site.node.number("num_groups", 0);
    if (shape.size() < 2 || groups < 1 || groups > shape[1] || shape[1] % groups != 0)
        refuse("its groups do not divide its channels");
    const DataType type = site.input(0).type;
    Chain chain(site);
    chain.reshape({shape[0], groups, -1});
    if (site.shape(1) == Shape{groups})
        return chain
            .then("InstanceNormalization", {site.node.inputs.begin() + 1, site.node.inputs.end()},
                  site.node.attributes)
            .reshape(shape)
            .end();

    Shape per_channel(shape.size() - 1, 1);
    per_channel[0] = shape[1];
    const auto spread = [&](std::size_t input) {
        if (site.shape(input) != Shape{shape[1]}) refuse("it needs a scale and a bias per channel");
        return add_constant(site.graph, type, per_channel, site.reals(input));
    };
    const ValueId scale = spread(1), bias = spread(2);
    const auto filled = [&](float value) {
        return add_constant(site.graph, type, {groups}, Reals(groups, value));
    };
    chain.then("InstanceNormalization", {filled(1), filled(0)}, site.node.attributes);
    return chain.reshape(shape).then("Mul", {scale}).then("Add", {bias}).end();
}

std::vector<Node> pairwise(const Site& site) {
    const Node& node = site.node;
    if (!site.node.has(0)) refuse("its input 0 is missing");
    Chain chain(site);
    if (node.inputs.size() == 1) chain.then("Identity");
    for (std::size_t index = 1; index < node.inputs.size(); ++index)
        chain.then(node.op == "Sum" || node.op == "Mean" ? "Add" : node.op, {node.inputs[index]});
    if (node.op == "Mean")
        chain.then("Div", {as_constant(site.graph, static_cast<float>(node.inputs.size()))});
    return chain.end();
}

}  // namespace

std::vector<Node> normalise(Graph& graph, Node node, int opset) {
    const Site site{graph, node};
    if (node.outputs.empty()) refuse("it has no output");
    move_attributes(site);
    if (node.op == "Constant" || node.op == "Dropout") {
        if (node.op == "Constant" && !site.node.has(0)) throw Unsupported("it is sparse, or text");
        node.op = "Identity";
        node.inputs.resize(1, no_value);
    }
    if (node.op == "Upsample" || (node.op == "Resize" && opset < 11)) {
        node.op = "Resize";
        node.inputs.resize(2, no_value);
        node.inputs.insert(node.inputs.begin() + 1, no_value);
        node.attributes["coordinate_transformation_mode"] = "asymmetric";
        node.attributes["nearest_mode"] = "simple";  // down where it enlarges, and up where it shrinks
    }
    if (site.node.number("block_size", 0) != 0) throw Unsupported("it is quantised in blocks");
    if (node.op == "DequantizeLinear" && site.node.number("output_dtype", 0) != 0)
        throw Unsupported("it states the type of its result");
    if (node.op == "SpaceToDepth" && node.attribute<std::string>("mode", "DCR") != "DCR")
        throw Unsupported("only its mode DCR is supported");
    if (site.node.number("training_mode", 0) != 0) throw Unsupported("it is in training mode");
    if (opset < 13 && (node.op == "Softmax" || node.op == "LogSoftmax")) return flattened_softmax(site);
    if (node.op == "GroupNormalization") return group_normalisation(site);
    if (node.op == "Sum" || node.op == "Mean" || node.op == "Min" || node.op == "Max") return pairwise(site);
    return {std::move(node)};
}

}  // namespace vpu::compiler
