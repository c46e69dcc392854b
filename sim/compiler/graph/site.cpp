#include "sim/compiler/graph/site.h"

#include "sim/io/text.h"

namespace vpu::compiler {
namespace {

template <typename Numbers>
const Numbers& content_of(const Site& site, std::size_t index) {
    static const Numbers none;
    if (!site.node.has(index)) return none;
    const Value& value = site.input(index);
    if (!value.constant) throw Unsupported(fmt::format("its input {} must be a constant", index));
    const auto* numbers = std::get_if<Numbers>(value.constant.get());
    if (numbers == nullptr) refuse("its input {} cannot be of type {}", index, name(value.type));
    return *numbers;
}

}  // namespace

void refuse_node(const Node& node, const std::string& reason) {
    throw Refusal(fmt::format("node {} ({}): {}", in_quotes(node.name), node.op, reason),
                  {{node.name, node.op, reason}});
}

ValueId add_constant(Graph& graph, DataType type, Shape shape, Constant content) {
    const auto id = static_cast<ValueId>(graph.values.size());
    graph.values.push_back({fmt::format("constant#{}", id), type, std::move(shape),
                            std::make_shared<const Constant>(std::move(content))});
    return id;
}

ValueId add_integers(Graph& graph, Integers numbers) {
    const Shape shape{std::ssize(numbers)};
    return add_constant(graph, DataType::i64, shape, std::move(numbers));
}

const Value& Site::input(std::size_t index) const {
    if (!node.has(index)) refuse("its input {} is missing", index);
    return graph.values[node.inputs[index]];
}

const Integers& Site::integers(std::size_t index) const { return content_of<Integers>(*this, index); }
const Reals& Site::reals(std::size_t index) const { return content_of<Reals>(*this, index); }

void Site::set_input(std::size_t index, ValueId value) const {
    if (node.inputs.size() <= index) node.inputs.resize(index + 1, no_value);
    node.inputs[index] = value;
}

}  // namespace vpu::compiler
