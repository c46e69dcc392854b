#include "sim/compiler/graph/steps.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "models/custom_operators/custom_operator.h"
#include "sim/compiler/graph/graph_level.h"
#include "sim/compiler/graph/onnx_tensor.h"
#include "sim/compiler/graph/site.h"
#include "sim/input/blob/byte_reader.h"
#include "sim/io/text.h"

namespace vpu::compiler {
namespace {

namespace info_proto {
constexpr int name = 1, type = 2, tensor_type = 1, elem_type = 1, shape = 2, dim = 1, dim_value = 1;
}

constexpr int oldest_opset = 9, newest_opset = 28;
constexpr std::int64_t dynamic_size = -1;

bool is_standard(std::string_view domain) { return domain.empty() || domain == "ai.onnx"; }

struct Declared {
    Value value;
    bool has_rank = false;

    explicit Declared(std::string_view bytes) {
        const OnnxMessage info(bytes), tensor = info.child(info_proto::type).child(info_proto::tensor_type);
        value.name = info.text(info_proto::name);
        value.type = onnx_type(tensor.integer(info_proto::elem_type));
        value.is_boolean = tensor.integer(info_proto::elem_type) == onnx_bool;
        has_rank = tensor.has(info_proto::shape);
        for (const std::string_view dim : tensor.child(info_proto::shape).texts(info_proto::dim)) {
            const std::int64_t size = OnnxMessage(dim).integer(info_proto::dim_value);
            value.shape.push_back(size > 0 ? size : dynamic_size);
        }
    }

    [[nodiscard]] bool is_static() const {
        return has_rank && std::ranges::count(value.shape, dynamic_size) == 0;
    }
};

/// A custom operator must be given every attribute, and these are the kinds that a node can hold.
void require_plain_attributes(const OnnxMessage& message, const Node& node) {
    namespace field = attribute_proto;
    for (const std::string_view bytes : message.texts(node_proto::attribute)) {
        const OnnxMessage attribute(bytes);
        const std::int64_t type = attribute.integer(field::type);
        if (type == field::real || type == field::integer || type == field::text || type == field::reals ||
            type == field::integers)
            continue;
        refuse_node(node, fmt::format("its attribute {} must be a number, a list of numbers or a string",
                                      in_quotes(attribute.text(field::name))));
    }
}

/// False if it has nodes, and none is read as one of ONNX's own.
bool needs_opset(const OnnxMessage& graph) {
    const auto nodes = graph.texts(graph_proto::node);
    return nodes.empty() || std::ranges::any_of(nodes, [](std::string_view bytes) {
               const OnnxMessage node(bytes);
               return is_standard(node.text(node_proto::domain)) &&
                      custom::find_operator(custom::full_name(node.text(node_proto::op_type))) == nullptr;
           });
}

class ModelReader {
public:
    ModelReader(const std::filesystem::path& path, const OnnxMessage& graph)
        : message_(graph), tensors_(path.parent_path()) {
        graph_.name = path.stem();
    }

    Graph read(const std::map<std::string, Shape>& shapes) {
        for (const std::string_view bytes : message_.texts(graph_proto::initializer))
            define(tensors_.read(OnnxMessage(bytes)));
        read_inputs(shapes);
        for (const std::string_view bytes : message_.texts(graph_proto::node)) read_node(OnnxMessage(bytes));
        for (const std::string_view bytes : message_.texts(graph_proto::output))
            graph_.outputs.push_back(find(Declared(bytes).value.name, "the model's output list"));
        // A custom operator runs even on constants alone.
        const auto is_custom = [](const Node& node) { return custom::find_operator(node.op) != nullptr; };
        const bool has_work = !graph_.inputs.empty() || std::ranges::any_of(graph_.nodes, is_custom);
        if (!has_work || graph_.outputs.empty()) refuse("the model needs an input and an output");
        read_declarations();
        graph_.weight_files = tensors_.files();
        return std::move(graph_);
    }

private:
    ValueId define(Value value) {
        const auto id = static_cast<ValueId>(graph_.values.size());
        if (!value.name.empty() && !ids_.emplace(value.name, id).second)
            refuse("the tensor {} is defined twice", in_quotes(value.name));
        graph_.values.push_back(std::move(value));
        return id;
    }

    [[nodiscard]] ValueId find(std::string_view tensor, std::string_view user) const {
        const auto found = ids_.find(tensor);
        if (found == ids_.end())
            refuse("{} needs {}, which nothing before it defines", user, in_quotes(tensor));
        return found->second;
    }

    void read_inputs(std::map<std::string, Shape> shapes) {
        std::vector<Declared> inputs;
        std::vector<std::string> names;
        for (const std::string_view bytes : message_.texts(graph_proto::input)) {
            Declared input(bytes);
            if (ids_.contains(input.value.name)) continue;  // older models list their weights too
            names.push_back(input.value.name);
            inputs.push_back(std::move(input));
        }
        if (names.size() == 1 && shapes.size() == 1 && shapes.contains("")) shapes = {{names[0], shapes[""]}};
        for (const auto& [input, shape] : shapes) {
            if (std::ranges::count(names, input) == 0)
                refuse("--shape names {}, but the inputs are {}", in_quotes(input), fmt::join(names, ", "));
        }
        for (Declared& input : inputs) {
            Value& value = input.value;
            if (value.type == DataType::unknown)
                refuse("the type of input {} is not supported", in_quotes(value.name));
            if (const auto given = shapes.find(value.name); given != shapes.end()) {
                const auto fits = [](std::int64_t own, std::int64_t size) {
                    return own == dynamic_size || own == size;
                };
                if (input.has_rank && !std::ranges::equal(value.shape, given->second, fits))
                    refuse("input {} is {}, so --shape cannot make it {}", in_quotes(value.name),
                           shape_text(value.shape), shape_text(given->second));
                value.shape = given->second;
            } else if (!input.is_static()) {
                refuse("input {} has a dynamic shape; fix it with --shape {}={}", in_quotes(value.name),
                       value.name, input.has_rank ? shape_text(value.shape) : "?x?");
            }
            elements(value.shape);
            graph_.inputs.push_back(define(value));
        }
    }

    void read_node(const OnnxMessage& message) {
        Node node;
        node.op = message.text(node_proto::op_type);
        if (const std::string_view domain = message.text(node_proto::domain); !is_standard(domain))
            node.op = fmt::format("{}.{}", domain, node.op);
        node.name = message.text(node_proto::name);
        if (node.name.empty()) node.name = fmt::format("{}_{}", node.op, graph_.nodes.size());
        while (!node_names_.insert(node.name).second) node.name += fmt::format("_{}", graph_.nodes.size());
        if (const custom::Operator* known = custom::find_operator(custom::full_name(node.op))) {
            node.op = known->name;  // with a domain, so that no pass takes it for ONNX's own
            require_plain_attributes(message, node);
        }

        for (const std::string_view input : message.texts(node_proto::input))
            node.inputs.push_back(input.empty() ? no_value : find(input, "node " + in_quotes(node.name)));
        for (const std::string_view bytes : message.texts(node_proto::attribute))
            read_attribute(OnnxMessage(bytes), node);
        for (const std::string_view output : message.texts(node_proto::output))
            node.outputs.push_back(define({std::string(output), DataType::unknown, {}, {}}));
        graph_.nodes.push_back(std::move(node));
    }

    /// A tensor becomes the node's last input. No supported operator has an attribute of the other types.
    void read_attribute(const OnnxMessage& message, Node& node) {
        namespace field = attribute_proto;
        const std::string key(message.text(field::name));
        switch (message.integer(field::type)) {
            case field::real:
                node.attributes[key] =
                    message.has(field::f)
                        ? std::bit_cast<float>(static_cast<std::uint32_t>(message.integer(field::f)))
                        : 0.0F;
                break;
            case field::integer: node.attributes[key] = message.integer(field::i); break;
            case field::text: node.attributes[key] = std::string(message.text(field::s)); break;
            case field::reals: node.attributes[key] = message.reals<float>(field::floats); break;
            case field::integers: node.attributes[key] = message.integers(field::ints); break;
            case field::tensor: {
                Value value = tensors_.read(message.child(field::t));
                value.name.clear();
                node.inputs.push_back(define(std::move(value)));
                break;
            }
            default: break;
        }
    }

    /// These shapes matter only after an unknown operator, where none can be inferred.
    void read_declarations() {
        for (const int field : {graph_proto::value_info, graph_proto::output}) {
            for (const std::string_view bytes : message_.texts(field)) {
                const Declared declared(bytes);
                const auto found = ids_.find(declared.value.name);
                if (found == ids_.end() || !declared.is_static()) continue;
                elements(declared.value.shape);
                if (Value& value = graph_.values[found->second]; value.type == DataType::unknown)
                    value = declared.value;
            }
        }
    }

    const OnnxMessage& message_;
    TensorReader tensors_;
    Graph graph_;
    std::map<std::string, ValueId, std::less<>> ids_;
    std::set<std::string> node_names_;
};

}  // namespace

OnnxModel read_onnx(const std::string& path, const std::map<std::string, Shape>& shapes) {
    const SharedBytes file = map_file(path);
    const OnnxMessage model(as_text(file.bytes));
    if (!model.has(model_proto::graph)) refuse("it is not an ONNX model");

    std::int64_t opset = 0;
    for (const std::string_view bytes : model.texts(model_proto::opset_import)) {
        const OnnxMessage import(bytes);
        if (is_standard(import.text(model_proto::opset_domain)))
            opset = import.integer(model_proto::opset_version);
    }
    if (!needs_opset(model.child(model_proto::graph))) opset = newest_opset;
    if (opset < oldest_opset || opset > newest_opset)
        refuse<Refusal>("its opset is {}; convert it to one from {} to {}", opset, oldest_opset,
                        newest_opset);
    const OnnxMessage graph = model.child(model_proto::graph);
    return {ModelReader(path, graph).read(shapes), static_cast<int>(opset)};
}

}  // namespace vpu::compiler
