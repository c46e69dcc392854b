#include "sim/compiler/instructions/instruction_level.h"

#include <catch2/catch.hpp>

#include "sim/compiler/ir/view.h"

// What each pass makes of a graph. tests/cli/test_compile_operators.py checks the values.
namespace vpu::compiler {
namespace {

class Model {
public:
    Graph graph;

    ValueId input(const Shape& shape) { return graph.inputs.emplace_back(value(shape, DataType::f32)); }

    ValueId constant(const Shape& shape, float filling) {
        return value(shape, DataType::f32,
                     std::make_shared<const Constant>(std::vector(lowering::volume(shape), filling)));
    }

    ValueId integers(const Shape& shape, DataType type, const Shape& values) {
        return value(shape, type, std::make_shared<const Constant>(values));
    }

    /// The result has the first input's shape unless one is given.
    ValueId node(const std::string& op, const std::vector<ValueId>& inputs, Shape shape = {},
                 decltype(Node::attributes) attributes = {}) {
        if (shape.empty()) shape = graph.values[inputs[0]].shape;
        const ValueId result = value(shape, op == "QuantizeLinear" ? DataType::u8 : DataType::f32);
        graph.nodes.push_back(
            {op + std::to_string(graph.nodes.size()), op, inputs, {result}, std::move(attributes)});
        return result;
    }

    ValueId convolve(ValueId image, std::int64_t channels, bool quantised = false) {
        Shape shape = graph.values[image].shape;
        const Shape filter{channels, shape[1], 1, 1};
        shape[1] = channels;
        const ValueId weights =
            quantised ? node("DequantizeLinear",
                             {integers(filter, DataType::i8, Shape(lowering::volume(filter), 3)),
                              constant({}, 0.5F)})
                      : constant(filter, 1);
        return node("Conv", {image, weights}, shape);
    }

    ValueId round(ValueId real, float scale) {
        return node("DequantizeLinear",
                    {node("QuantizeLinear", {real, constant({}, scale)}), constant({}, scale)});
    }

    Network lower(ValueId output, const PassChoice& passes = {}) {
        graph.outputs = {output};
        return lower_to_instructions(graph, passes);
    }

private:
    ValueId value(const Shape& shape, DataType type, std::shared_ptr<const Constant> content = {}) {
        graph.values.push_back(
            {"value" + std::to_string(graph.values.size()), type, shape, std::move(content)});
        return static_cast<ValueId>(graph.values.size() - 1);
    }
};

/// The instructions in a word each; a DPU's with the type that it reads.
std::string outline(const Network& network) {
    std::string text;
    for (const Instruction& instruction : network.instructions) {
        if (!text.empty()) text += ' ';
        if (const auto* dpu = std::get_if<DpuOperator>(&instruction.work)) {
            text.append(name(dpu->operation))
                .append(":")
                .append(name(network.tensors[instruction.inputs[0]].type));
        } else {
            const auto* call = std::get_if<KernelCall>(&instruction.work);
            text += call != nullptr ? call->kernel : "move";
        }
    }
    return text;
}

TEST_CASE("A float layer is one DPU task between the input's turn and the output's move") {
    Model model;
    const ValueId features = model.convolve(model.input({1, 3, 32, 32}), 16);
    const ValueId result = model.node("Relu", {model.node("Add", {features, model.constant({16, 1, 1}, 2)})});

    const Network network = model.lower(result);
    CHECK(outline(network) == "move add:f16 conv:f16 move");
    CHECK(network.tensors[network.instructions[2].inputs[0]].pitch == 4);
    CHECK(std::get<DpuOperator>(network.instructions[2].work).post.bias == std::vector<float>(16, 2));

    CHECK(outline(model.lower(result, {{"fuse-activations"}, {}})) == "move add:f16 conv:f16 add:f16 move");
    CHECK(outline(model.lower(result, {{"input-layout-in-dpu", "convert-output-in-dpu"}, {}})) ==
          "move conv:f16 convert_p00 move");
    CHECK(outline(model.lower(result, {{}, {"input-layout-on-shave"}})) == "move reorder conv:f16 move");
}

TEST_CASE("A quantised network stays in bytes") {
    Model model;
    const ValueId first =
        model.round(model.convolve(model.round(model.input({1, 3, 32, 32}), 0.1F), 16, true), 0.2F);
    const ValueId sum = model.node("Add", {first, model.round(model.convolve(first, 16, true), 0.3F)});
    CHECK(outline(model.lower(sum)) == "move add:f16 conv:u8 conv:u8 add:u8 add:f16 move");
    CHECK_THAT(outline(model.lower(sum, {{"low-precision"}, {}})), !Catch::Contains("conv:u8"));
}

TEST_CASE("Convolutions write straight into a concatenation") {
    Model model;
    const ValueId image = model.input({1, 16, 16, 16});
    const ValueId joined = model.node("Concat", {model.convolve(image, 16), model.convolve(image, 8)},
                                      {1, 24, 16, 16}, {{"axis", std::int64_t{1}}});
    const ValueId result = model.convolve(joined, 16);
    CHECK(outline(model.lower(result)) == "move add:f16 conv:f16 conv:f16 conv:f16 move");
    CHECK(outline(model.lower(result, {{"implicit-concat"}, {}})) ==
          "move add:f16 conv:f16 conv:f16 move move conv:f16 move");
}

TEST_CASE("Picking a convolution's channels picks its weights") {
    Model model;
    const ValueId picked = model.node(
        "Gather",
        {model.convolve(model.input({1, 16, 16, 16}), 16), model.integers({3}, DataType::i64, {7, 2, 5})},
        {1, 3, 16, 16}, {{"axis", std::int64_t{1}}});
    CHECK(outline(model.lower(picked)) == "move add:f16 conv:f16 move");
}

TEST_CASE("Activations that are written out become one kernel each") {
    Model model;
    const ValueId x = model.input({8, 32});
    const ValueId gate = model.node(
        "Add",
        {model.node("Erf", {model.node("Div", {x, model.constant({}, 1.4142135F)})}), model.constant({}, 1)});
    const ValueId gelu = model.node("Mul", {model.node("Mul", {x, gate}), model.constant({}, 0.5F)});
    CHECK(outline(model.lower(model.node("Mul", {gelu, model.node("Sigmoid", {gelu})}))) ==
          "move activation_gelu activation_swish add:f16 move");
}

TEST_CASE("Every node that cannot be lowered is listed with its reason") {
    Model model;
    const ValueId image = model.node("Hardmax", {model.input({1, 4, 4, 4})});
    const ValueId weights = model.input({4, 4, 1, 1});
    const ValueId result = model.node("Conv", {model.node("Relu", {image}), weights});
    CHECK_THROWS_WITH(model.lower(result),
                      "these nodes cannot be compiled:\n"
                      "  Hardmax0 (Hardmax): the operator is not supported\n"
                      "  Conv2 (Conv): its input value2 must be constant");
}

}  // namespace
}  // namespace vpu::compiler
