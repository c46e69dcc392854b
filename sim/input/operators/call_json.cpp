#include "sim/input/operators/call_json.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "models/support/error.h"
#include "sim/input/operators/loading.h"

namespace vpu::custom {
namespace {

using RawBytes = std::vector<std::uint8_t>;

constexpr std::array<std::string_view, 4> cut_names{"none", "rows", "elements", "cores"};
/// In the order of `Attribute`'s alternatives.
constexpr std::array<std::string_view, 5> attribute_kinds{"int", "float", "string", "ints", "floats"};

DataType type_named(std::string_view text) {
    for (int code = 1; code <= static_cast<int>(DataType::u1); ++code) {
        if (name(static_cast<DataType>(code)) == text) return static_cast<DataType>(code);
    }
    refuse("the NPU has no tensors of type {}", text);
}

/// An attribute travels as its bytes, since JSON has no infinity and no text but UTF-8.
template <typename Value>
RawBytes bytes_of(const Value& value) {
    if constexpr (std::is_scalar_v<Value>) {
        return bytes_of(std::array{value});
    } else {
        const auto* first = reinterpret_cast<const std::uint8_t*>(value.data());
        return {first, first + value.size() * sizeof value[0]};
    }
}

template <typename List>
List list_from(const RawBytes& bytes) {
    List list(bytes.size() / sizeof(typename List::value_type), 0);
    std::copy_n(bytes.begin(), list.size() * sizeof list[0], reinterpret_cast<std::uint8_t*>(list.data()));
    return list;
}

Attribute attribute_from_json(const Json& attribute) {
    const auto kind = attribute.at("kind").get<std::string>();
    const auto bytes = attribute.at("bytes").get<RawBytes>();
    if (kind == "int") return list_from<std::vector<std::int64_t>>(bytes).at(0);
    if (kind == "float") return list_from<std::vector<float>>(bytes).at(0);
    if (kind == "ints") return list_from<std::vector<std::int64_t>>(bytes);
    if (kind == "floats") return list_from<std::vector<float>>(bytes);
    return list_from<std::string>(bytes);
}

}  // namespace

Json tensors_to_json(const std::vector<Tensor>& tensors) {
    Json all = Json::array();
    for (const Tensor& tensor : tensors)
        all.push_back({{"type", name(tensor.type)}, {"shape", tensor.shape}});
    return all;
}

std::vector<Tensor> tensors_from_json(const Json& tensors) {
    std::vector<Tensor> all;
    for (const Json& tensor : tensors)
        all.push_back({type_named(tensor.at("type").get<std::string>()), tensor.at("shape").get<Shape>()});
    return all;
}

Json call_to_json(const Call& call) {
    Json attributes = Json::object();
    for (const auto& [key, value] : call.attributes) {
        attributes[key] = {{"kind", attribute_kinds.at(value.index())},
                           {"bytes", std::visit([](const auto& held) { return bytes_of(held); }, value)}};
    }
    return {{"inputs", tensors_to_json(call.inputs)},
            {"outputs", tensors_to_json(call.outputs)},
            {"attributes", attributes}};
}

Call call_from_json(const Json& call) {
    Call result{tensors_from_json(call.at("inputs")), tensors_from_json(call.at("outputs"))};
    for (const auto& [key, value] : call.at("attributes").items())
        result.attributes[key] = attribute_from_json(value);
    return result;
}

std::string_view name(Cut cut) { return cut_names.at(static_cast<std::size_t>(cut)); }

Cut cut_named(std::string_view text) {
    const auto* found = std::ranges::find(cut_names, text);
    if (found == cut_names.end()) refuse("an operator cannot be cut into {}", text);
    return static_cast<Cut>(found - cut_names.begin());
}

}  // namespace vpu::custom
