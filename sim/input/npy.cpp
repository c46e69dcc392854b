#include "sim/input/npy.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "models/support/error.h"
#include "sim/input/blob/byte_reader.h"
#include "sim/input/blob/mapped_file.h"
#include "sim/io/text.h"

namespace vpu {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";

std::string_view without_leading(std::string_view text, std::string_view characters) {
    return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

/// The header is a Python dictionary. This gives the rest of it from a key's value on.
std::string_view header_value(std::string_view header, std::string_view key) {
    const std::size_t colon = header.find(':', header.find(key));
    if (colon == std::string_view::npos) refuse("corrupt: the header has no '{}'", key);
    return without_leading(header.substr(colon + 1), " \t");
}

std::string_view header_type_code(std::string_view header) {
    const std::string_view value = header_value(header, "descr");
    if (value.starts_with('[')) refuse("it holds records with fields, and a tensor holds plain numbers");
    if (!value.starts_with('\'') && !value.starts_with('"')) refuse("corrupt: the header names no type");
    return value.substr(1, value.find(value.front(), 1) - 1);
}

ElementType parse_type_code(std::string_view code) {
    static constexpr std::array known{"b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"};
    const std::string_view type = without_leading(code, "<>|=");
    if (std::ranges::find(known, type) == known.end()) {
        refuse(
            "its elements have the NumPy type {}; floats, integers of up to 64 bits and bool are supported",
            in_quotes(code));
    }
    return {static_cast<ElementType::Kind>(type[0]), type[1] - '0'};
}

Shape header_shape(std::string_view header) {
    constexpr std::size_t most_axes = 64;
    std::string_view text = header_value(header, "shape");
    if (!text.starts_with('(')) refuse("corrupt: the header's shape is not a tuple");
    Shape shape;
    // Python 2 wrote an L after each size.
    for (text.remove_prefix(1); !(text = without_leading(text, " ,L")).starts_with(')');) {
        std::int64_t size = 0;
        const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), size);
        if (error != std::errc{} || size < 0 || shape.size() == most_axes)
            refuse("corrupt: the header's shape is not a tuple of sizes");
        shape.push_back(size);
        text.remove_prefix(end - text.data());
    }
    return shape;
}

void require_data(const Tensor& tensor, Bytes data) {
    // Doubles cannot overflow here. An empty axis does not excuse the others from being sane.
    double extent = tensor.type.bytes;
    for (const std::int64_t size : tensor.shape)
        extent *= static_cast<double>(std::max<std::int64_t>(size, 1));
    if (extent > 0x1p62) refuse("corrupt: the header's shape {} is too large", shape_text(tensor.shape));
    const std::uint64_t needed = element_count(tensor.shape) * tensor.type.bytes;
    if (needed > data.size()) {
        refuse("truncated: {} {} needs {} bytes, and {} follow the header", name(tensor.type),
               shape_text(tensor.shape), needed, data.size());
    }
}

void copy_from_fortran_order(Bytes data, Tensor& tensor) {
    std::vector<std::int64_t> strides{tensor.type.bytes};
    for (const std::int64_t size : tensor.shape) strides.push_back(strides.back() * size);
    for_each_element(tensor.shape, strides, [&](std::int64_t index, std::int64_t offset) {
        std::memcpy(&tensor.bytes[index * tensor.type.bytes], &data[offset], tensor.type.bytes);
    });
}

}  // namespace

Tensor parse_npy(Bytes content) {
    if (as_text(content).starts_with("PK"))
        refuse("it is a zip or .npz archive; save each array on its own with numpy.save");
    if (!as_text(content).starts_with(npy_magic)) refuse("it is not a .npy file; write one with numpy.save");

    ByteReader reader(content.subspan(npy_magic.size()), "the .npy header");
    const auto [major, minor] = reader.next<std::array<std::uint8_t, 2>>();
    if (major < 1 || major > 3) refuse("it has .npy version {}.{}, and 1 to 3 are supported", major, minor);
    const std::string_view header =
        as_text(reader.take(major == 1 ? reader.next<std::uint16_t>() : reader.next<std::uint32_t>()));

    const std::string_view code = header_type_code(header);
    Tensor tensor{.type = parse_type_code(code), .shape = header_shape(header)};
    require_data(tensor, reader.rest());
    const Bytes data = reader.rest().first(element_count(tensor.shape) * tensor.type.bytes);
    tensor.bytes.assign(data.begin(), data.end());
    if (header_value(header, "fortran_order").starts_with("True")) copy_from_fortran_order(data, tensor);
    if (code.starts_with('>')) {
        for (auto element = tensor.bytes.begin(); element != tensor.bytes.end(); element += tensor.type.bytes)
            std::reverse(element, element + tensor.type.bytes);
    }
    return tensor;
}

Tensor read_npy(const std::string& path) {
    try {
        return parse_npy(map_file(path).bytes);
    } catch (const BadInput& error) {
        refuse_at(path, error);
    }
}

std::string to_npy(const Tensor& tensor) {
    constexpr std::size_t preamble_bytes = npy_magic.size() + 4;
    std::string header =
        fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                    tensor.type.bytes == 1 ? '|' : '<', static_cast<char>(tensor.type.kind),
                    tensor.type.bytes, fmt::join(tensor.shape, ", "), tensor.shape.size() == 1 ? "," : "");
    header.resize(align_up<std::size_t>(preamble_bytes + header.size() + 1, 64) - preamble_bytes, ' ');
    header.back() = '\n';

    std::string content(npy_magic);
    content += {1, 0, static_cast<char>(header.size() & 0xFF), static_cast<char>(header.size() >> 8)};
    return content.append(header).append(as_text(tensor.bytes));
}

}  // namespace vpu
