#include <algorithm>
#include <set>

#include "models/values/float16.h"
#include "sim/study/weights/layer_weights.h"

namespace vpu {
namespace {

using compiler::Node;
using compiler::Value;
using Floats = std::vector<float>;
using Integers = std::vector<std::int64_t>;

bool takes_weights(const Node& node, std::size_t operand) {
    if (node.op == "Conv" || node.op == "ConvTranspose") return operand == 1;
    if (node.op == "MatMul" || node.op == "Gemm") return operand < 2;
    return node.op == "Gather" && operand == 0;
}

/// The product of the dimensions after `axis`.
std::size_t step_of(const compiler::Shape& shape, std::int64_t axis) {
    std::size_t step = 1;
    for (std::int64_t i = axis + 1; i < std::ssize(shape); ++i) step *= shape[i];
    return step;
}

std::size_t elements_of(const Value& value) {
    return std::visit([](const auto& values) { return values.size(); }, *value.constant);
}

DataType stored_type(const Value& value) { return is_float(value.type) ? DataType::f16 : value.type; }

std::uint64_t stored_bytes(const Value& value) {
    return divide_up<std::uint64_t>(elements_of(value) * bits(stored_type(value)), 8);
}

/// A convolution's input channels go innermost, where the DPU wants them.
std::vector<std::uint8_t> store_weights(const Value& value, bool is_convolution) {
    const bool reorders = is_convolution && value.shape.size() > 2;
    const std::size_t taps = reorders ? step_of(value.shape, 1) : 1;
    const std::size_t channels = reorders ? value.shape[1] : 1;
    const auto* floats = std::get_if<Floats>(value.constant.get());
    const auto* integers = std::get_if<Integers>(value.constant.get());
    const int width = bits(stored_type(value));

    std::vector<std::uint8_t> bytes(stored_bytes(value));
    const std::size_t elements = elements_of(value);
    std::size_t bit = 0;
    const auto append = [&](std::size_t index) {
        const std::uint64_t code = floats != nullptr ? to_f16((*floats)[index]) : (*integers)[index];
        if (width < 8) bytes[bit / 8] |= (code & ((1U << width) - 1)) << bit % 8;
        for (int byte = 0; byte < width / 8; ++byte) bytes[bit / 8 + byte] = code >> 8 * byte;
        bit += width;
    };
    for (std::size_t kernel = 0; kernel < elements; kernel += taps * channels) {
        for (std::size_t tap = 0; tap < taps; ++tap) {
            for (std::size_t channel = 0; channel < channels; ++channel)
                append(kernel + channel * taps + tap);
        }
    }
    return bytes;
}

std::uint64_t count_zeros(const compiler::Graph& graph, const Value& value, const Node* dequantise) {
    if (const auto* floats = std::get_if<Floats>(value.constant.get()))
        return std::ranges::count_if(*floats, [](float weight) { return (to_f16(weight) & 0x7FFF) == 0; });

    const auto& integers = std::get<Integers>(*value.constant);
    const bool has_zero_points =
        dequantise != nullptr && dequantise->inputs.size() > 2 && dequantise->inputs[2] != compiler::no_value;
    const auto* zero_points =
        has_zero_points ? std::get_if<Integers>(graph.values[dequantise->inputs[2]].constant.get()) : nullptr;
    if (zero_points == nullptr || zero_points->empty() || integers.empty())
        return std::ranges::count(integers, 0);
    if (zero_points->size() == 1) return std::ranges::count(integers, zero_points->front());

    const auto rank = std::ssize(value.shape);
    const auto given_axis = dequantise->attribute<std::int64_t>("axis", 1);
    const std::int64_t axis = std::clamp<std::int64_t>(given_axis < 0 ? given_axis + rank : given_axis, 0,
                                                       std::max<std::int64_t>(rank - 1, 0));
    const std::size_t step = step_of(value.shape, axis);
    const auto block = static_cast<std::size_t>(
        std::max<std::int64_t>(dequantise->attribute<std::int64_t>("block_size", 0), 0));
    const std::size_t length = rank > 0 ? value.shape[axis] : 1;
    std::uint64_t zeros = 0;
    for (std::size_t i = 0; i < integers.size(); ++i) {
        const std::size_t along = i / step % length;
        const std::size_t index =
            block == 0 ? along
                       : (i / step / length * divide_up(length, block) + along / block) * step + i % step;
        zeros += integers[i] == (*zero_points)[index % zero_points->size()] ? 1 : 0;
    }
    return zeros;
}

}  // namespace

NetworkWeights weights_of(const compiler::Graph& graph, const std::string& path, Platform platform) {
    NetworkWeights network{path, platform, {}, {}};
    std::map<compiler::ValueId, const Node*> dequantisers;  // by their output
    std::set<compiler::ValueId> counted;
    for (const Node& node : graph.nodes) {
        if (node.op == "DequantizeLinear") dequantisers[node.outputs.at(0)] = &node;
        LayerWeights layer{node.name, node.op, DataType::unknown, {}, {}};
        for (std::size_t operand = 0; operand < node.inputs.size(); ++operand) {
            if (!takes_weights(node, operand)) continue;
            const auto found = dequantisers.find(node.inputs[operand]);
            const Node* dequantise = found == dequantisers.end() ? nullptr : found->second;
            const compiler::ValueId id =
                dequantise != nullptr ? dequantise->inputs.at(0) : node.inputs[operand];
            if (id == compiler::no_value || !graph.values[id].constant || !counted.insert(id).second)
                continue;

            const Value& value = graph.values[id];
            layer.element = stored_type(value);
            layer.buffers.push_back(
                {stored_bytes(value), [&value, &node] { return store_weights(value, node.op == "Conv"); }});
            layer.count.zeros += count_zeros(graph, value, dequantise);
            layer.count.weights += elements_of(value);
        }
        if (!layer.buffers.empty()) network.layers.push_back(std::move(layer));
    }
    return network;
}

}  // namespace vpu
