#include "sim/compiler/instructions/lowering.h"

#include "models/support/error.h"
#include "models/values/float16.h"

namespace vpu::compiler::lowering {

void Numbers::apply_scales() {
    if (scales.empty()) return;
    const std::size_t run = scales.size() == 1 ? values.size() : dense_strides(shape)[axis];
    for (std::size_t start = 0; start < values.size(); start += run) {
        const float scale = scales[start / run % scales.size()];
        for (float& value : std::span(values).subspan(start, run)) value *= scale;
    }
    scales.clear();
}

const Operator& operator_of(const Node& node) {
    for (const Operators& family :
         {activation_operators, attention_operators, convolution_operators, elementwise_operators,
          indexing_operators, matrix_operators, movement_operators, normalisation_operators, pool_operators,
          quantiser_operators, sampling_operators}) {
        for (const Operator& known : family) {
            if (known.name == node.op) return known;
        }
    }
    refuse("the operator is not supported");
}

Lowering::Lowering(const Graph& lowered, const PassChoice& passes)
    : Builder(passes), graph(lowered), views_(graph.values.size()), readers_(graph.values.size()) {
    for (const Node& node : graph.nodes) {
        for (const ValueId value : node.inputs) {
            if (value != no_value) readers_[value].push_back(&node);
        }
    }
    for (const ValueId value : graph.outputs) readers_[value].push_back(nullptr);
}

const Value& Lowering::input(const Node& node, std::size_t index) const {
    if (!node.has(index)) refuse("its input {} is missing", index);
    return graph.values[node.inputs[index]];
}

const Node* Lowering::only_reader(const Node& node) const {
    const auto& readers = readers_[node.outputs.at(0)];
    return readers.size() == 1 ? readers[0] : nullptr;
}

View Lowering::stored(ValueId value) {
    std::optional<View>& view = views_[value];
    const Value& described = graph.values[value];
    const auto* floats = std::get_if<std::vector<float>>(described.constant.get());
    if (floats != nullptr && in_fp32) return constant(described.shape, *floats);
    if (floats != nullptr && view) require_in_range(*floats);  // this reader may have less leeway
    if (view) return *view;
    if (const auto found = numbers_.find(value); found != numbers_.end()) {
        Numbers real = found->second;
        real.apply_scales();
        return view.emplace(constant(described.shape, real.values));
    }
    if (!described.constant) refuse("nothing computes {}", described.name);
    if (floats != nullptr) return view.emplace(constant(described.shape, *floats));
    return view.emplace(
        constant(described.shape, std::get<std::vector<std::int64_t>>(*described.constant), described.type));
}

View Lowering::operand(ValueId value) {
    View view = stored(value);
    const DataType type = graph.values[value].type;
    if (is_float(type) || format(view).type != DataType::u8) return view;
    return relabel(view, {DataType::u8, 1, type == DataType::i8 ? 128 : 0});
}

View Lowering::stored(const Node& node, std::size_t index) {
    return stored(static_cast<ValueId>(&input(node, index) - graph.values.data()));
}

View Lowering::operand(const Node& node, std::size_t index) {
    return operand(static_cast<ValueId>(&input(node, index) - graph.values.data()));
}

void Lowering::define(ValueId value, const View& view) {
    const DataType type = graph.values[value].type;
    if (is_wide_integer(type) && format(view).type != type)
        refuse("it would compute integers of type {} in fp16, which rounds them", name(type));
    views_[value] = view.shape == graph.values[value].shape ? view : reshape(view, graph.values[value].shape);
}

bool Lowering::is_known(const Node& node, std::size_t index) const {
    if (input(node, index).constant || numbers_.contains(node.inputs[index])) return true;
    const std::optional<View>& view = views_[node.inputs[index]];
    return view && is_constant(*view) && format(*view).type == DataType::f16;
}

Numbers Lowering::numbers(const Node& node, std::size_t index) {
    const Value& value = input(node, index);
    if (!is_known(node, index)) refuse("its input {} must be constant", value.name);
    if (const auto found = numbers_.find(node.inputs[index]); found != numbers_.end()) return found->second;

    Numbers result{value.shape, {}, {}};
    if (value.constant) {
        std::visit([&](const auto& all) { result.values.assign(all.begin(), all.end()); }, *value.constant);
        return result;
    }
    const View view = stored(node, index);
    const std::vector<std::uint8_t>& content = tensor(view).content;
    result.values.resize(volume(value.shape));
    for_each_element(move_between(view, dense_view(view.shape)), [&](std::int64_t from, std::int64_t to) {
        result.values[to] = from_f16(content[2 * from] | content[2 * from + 1] << 8);
    });
    return result;
}

std::vector<float> Lowering::reals(const Node& node, std::size_t index) {
    Numbers result = numbers(node, index);
    result.apply_scales();
    return std::move(result.values);
}

std::vector<std::int64_t> Lowering::integers(const Node& node, std::size_t index) const {
    const Value& value = input(node, index);
    const auto* all = std::get_if<std::vector<std::int64_t>>(value.constant.get());
    if (all == nullptr) refuse("its input {} must be constant integers", value.name);
    return *all;
}

}  // namespace vpu::compiler::lowering
