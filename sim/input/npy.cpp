#include "sim/input/npy.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "models/support/error.h"
#include "sim/input/blob/byte_reader.h"
#include "sim/input/blob/mapped_file.h"
#include "sim/io/naming.h"
#include "sim/io/text.h"
#include "sim/io/yaml.h"

namespace vpu {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";
constexpr std::size_t most_axes = 64;

/// The header is a Python dictionary, which is YAML once its tuples are lists.
YamlNode parse_npy_header(Bytes bytes) {
    std::string text(as_text(bytes).substr(0, UINT16_MAX));  // only records need more
    std::ranges::replace(text, '(', '[');
    std::ranges::replace(text, ')', ']');
    std::erase(text, 'L');  // Python 2 wrote one after each size
    return YamlNode::parse(text, "its header");
}

ElementType parse_type_code(const YamlNode& description) {
    if (description.kind() == YamlNode::Kind::list)
        refuse("it holds records with fields, and a tensor holds plain numbers");
    const std::string_view code = description.text();
    static constexpr std::array known{"b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"};
    const std::string_view type = code.substr(std::min(code.find_first_not_of("<>|="), code.size()));
    if (std::ranges::find(known, type) == known.end()) {
        refuse(
            "its elements have the NumPy type {}; floats, integers of up to 64 bits and bool are supported",
            in_quotes(code));
    }
    return {static_cast<ElementType::Kind>(type[0]), type[1] - '0'};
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
    const YamlNode header = parse_npy_header(
        reader.take(major == 1 ? reader.next<std::uint16_t>() : reader.next<std::uint32_t>()));

    Tensor tensor{.type = parse_type_code(header.at("descr"))};
    for (const YamlNode& size : header.at("shape").items())
        tensor.shape.push_back(size.integer(0, INT64_MAX));
    if (tensor.shape.size() > most_axes)
        refuse("corrupt: the header's shape has more than {} axes", most_axes);
    require_data(tensor, reader.rest());
    const Bytes data = reader.rest().first(element_count(tensor.shape) * tensor.type.bytes);
    tensor.bytes.assign(data.begin(), data.end());
    if (header.at("fortran_order").flag()) copy_from_fortran_order(data, tensor);
    if (header.at("descr").text().starts_with('>')) {
        for (auto element = tensor.bytes.begin(); element != tensor.bytes.end(); element += tensor.type.bytes)
            std::reverse(element, element + tensor.type.bytes);
    }
    return tensor;
}

Tensor read_npy(const std::string& path) {
    return naming(path, [&] { return parse_npy(map_file(path).bytes); });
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
