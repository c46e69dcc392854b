#include "sim/session/values/ports.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "models/support/error.h"
#include "models/values/float16.h"

namespace vpu {
namespace {

std::string form_text(const ModelPort& port) {
    return fmt::format("{} {}", name(port.type), port.shape ? shape_text(*port.shape) : "of any shape");
}

[[noreturn]] void refuse_form(std::string_view noun, const ModelPort& port, const Tensor& tensor,
                              std::string_view hint) {
    refuse("the {} '{}' is {}, and the tensor given for it is {} {}{}", noun, port.name, form_text(port),
           name(tensor.type), shape_text(tensor.shape), hint);
}

Tensors match_ports(std::string_view noun, const std::vector<ModelPort>& ports, std::vector<Tensor> given) {
    Tensors matched;
    for (Tensor& tensor : given) {
        if (tensor.name.empty() && ports.size() != 1)
            refuse("a tensor is given without a name, and the model's {}s are {}", noun, ports_text(ports));
        if (tensor.name.empty()) tensor.name = ports.front().name;
        const auto port = std::ranges::find(ports, tensor.name, &ModelPort::name);
        if (port == ports.end())
            refuse("there is no {} '{}'; the model has {}", noun, tensor.name, ports_text(ports));
        if (const Shape& shape = port->shape.value_or(tensor.shape); tensor.shape != shape) {
            refuse_form(noun, *port, tensor,
                        std::ranges::is_permutation(tensor.shape, shape) ? "; transpose its axes" : "");
        }
        if (!matched.emplace(port->name, std::move(tensor)).second)
            refuse("the {} '{}' is given twice", noun, port->name);
    }
    return matched;
}

std::uint64_t real_bits(double value, ElementType type) {
    if (type.bytes == 2) return to_f16(static_cast<float>(value));
    return type.bytes == 4 ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
                           : std::bit_cast<std::uint64_t>(value);
}

template <typename Bits>
Tensor tensor_of(const std::string& name, ElementType type, const Shape& shape, Bits bits_at) {
    const std::int64_t count = element_count(shape);
    Tensor tensor{name, type, shape, std::vector<std::uint8_t>(count * type.bytes)};
    for (std::int64_t index = 0; index < count; ++index) {
        const std::uint64_t bits = bits_at(index);
        std::memcpy(&tensor.bytes[index * type.bytes], &bits, type.bytes);
    }
    return tensor;
}

Tensor converted_input(const Tensor& given, const ModelPort& port) {
    if (given.type.is_real() != port.type.is_real())
        refuse_form("input", port, given, "; integers and floats are not converted into one another");
    Tensor result = tensor_of(port.name, port.type, given.shape, [&](std::int64_t index) -> std::uint64_t {
        return port.type.is_real() ? real_bits(given.real_at(index), port.type) : given.integer_at(index);
    });
    if (port.type.is_real()) return result;
    const auto is_signed = [](const Tensor& tensor) {
        return tensor.type.kind == ElementType::Kind::integer;
    };
    for (std::int64_t index = 0, count = element_count(given.shape); index < count; ++index) {
        const std::int64_t value = given.integer_at(index);
        if (result.integer_at(index) != value || (value < 0 && is_signed(given) != is_signed(result)))
            refuse_form("input", port, given, fmt::format(", whose element {} does not fit", index));
    }
    return result;
}

void check_indices(const Tensor& indices, std::int64_t table_entries) {
    for (std::int64_t at = 0, count = element_count(indices.shape); at < count; ++at) {
        if (const std::int64_t index = indices.integer_at(at);
            index < -table_entries || index >= table_entries) {
            refuse("the input '{}' picks from a table of {} entries, and its element {} is {}", indices.name,
                   table_entries, at, index);
        }
    }
}

}  // namespace

std::string ports_text(const std::vector<ModelPort>& ports) {
    std::vector<std::string> all;
    all.reserve(ports.size());
    for (const ModelPort& port : ports) all.push_back(fmt::format("'{}' ({})", port.name, form_text(port)));
    return all.empty() ? "none" : fmt::format("{}", fmt::join(all, ", "));
}

Tensors model_inputs(const CompiledModel& package, std::vector<Tensor> given,
                     std::vector<std::string>& notices) {
    Tensors inputs = match_ports("input", package.inputs, std::move(given));
    std::vector<ModelPort> missing;
    for (const ModelPort& port : package.inputs) {
        const auto found = inputs.find(port.name);
        if (found == inputs.end()) {
            missing.push_back(port);
            continue;
        }
        Tensor& tensor = found->second;
        if (tensor.type != port.type) {
            if (tensor.type.is_real() && tensor.type.bytes > port.type.bytes) {
                notices.push_back(fmt::format("The input '{}' was converted from {} to {}.", port.name,
                                              name(tensor.type), name(port.type)));
            }
            tensor = converted_input(tensor, port);
        }
        if (port.table_entries && !port.type.is_real()) check_indices(tensor, *port.table_entries);
    }
    if (!missing.empty())
        refuse("no tensor is given for the input{} {}", missing.size() == 1 ? "" : "s", ports_text(missing));
    return inputs;
}

Tensors expected_outputs(const CompiledModel& package, std::vector<Tensor> given) {
    return match_ports("output", package.outputs, std::move(given));
}

Tensor tensor_of_ones(const std::string& name, ElementType type, const Shape& shape) {
    const std::uint64_t one = type.is_real() ? real_bits(1, type) : 1;
    return tensor_of(name, type, shape, [&](std::int64_t) { return one; });
}

}  // namespace vpu
