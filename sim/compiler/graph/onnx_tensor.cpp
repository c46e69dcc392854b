#include "sim/compiler/graph/onnx_tensor.h"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "models/support/error.h"
#include "models/values/float16.h"
#include "sim/compiler/graph/site.h"
#include "sim/io/naming.h"
#include "sim/io/text.h"

namespace vpu::compiler {
namespace {

namespace tensor_proto {
constexpr int dims = 1, data_type = 2, float_data = 4, int32_data = 5, int64_data = 7, name = 8, raw_data = 9,
              double_data = 10, uint64_data = 11, external_data = 13, data_location = 14;
constexpr int entry_key = 1, entry_value = 2;
}  // namespace tensor_proto

constexpr std::int64_t onnx_double = 11;

template <typename Stored, typename Result, typename Convert = std::identity>
Result unpack(std::string_view bytes, Convert convert = {}) {
    Result result(bytes.size() / sizeof(Stored));
    for (std::size_t index = 0; index < result.size(); ++index) {
        Stored value{};
        std::memcpy(&value, bytes.data() + index * sizeof value, sizeof value);
        // NOLINTNEXTLINE(bugprone-signed-char-misuse): it is a number
        result[index] = static_cast<typename Result::value_type>(convert(value));
    }
    return result;
}

Integers nibbles(const Integers& pairs, const Value& value) {
    const int sign = value.type == DataType::i4 ? 8 : 0;
    Integers result;
    for (const std::int64_t pair : pairs) {
        for (const int shift : {0, 4}) result.push_back(((pair >> shift & 15) ^ sign) - sign);
    }
    if (elements(value.shape) % 2 != 0 && !result.empty()) result.pop_back();
    return result;
}

Constant from_raw(std::string_view bytes, const Value& value, bool doubles) {
    using enum DataType;
    switch (value.type) {
        case f32: return doubles ? unpack<double, Reals>(bytes) : unpack<float, Reals>(bytes);
        case f16: return unpack<std::uint16_t, Reals>(bytes, from_f16);
        case bf16: return unpack<std::uint16_t, Reals>(bytes, from_bf16);
        case i64: return unpack<std::int64_t, Integers>(bytes);
        case i32: return unpack<std::int32_t, Integers>(bytes);
        case u32: return unpack<std::uint32_t, Integers>(bytes);
        case i16: return unpack<std::int16_t, Integers>(bytes);
        case i8: return unpack<std::int8_t, Integers>(bytes);
        case u8: return unpack<std::uint8_t, Integers>(bytes);
        default: return nibbles(unpack<std::uint8_t, Integers>(bytes), value);
    }
}

Constant from_fields(const OnnxMessage& tensor, const Value& value, bool doubles) {
    using enum DataType;
    if (doubles) return tensor.reals<double>(tensor_proto::double_data);
    if (value.type == f32) return tensor.reals<float>(tensor_proto::float_data);
    if (value.type == i64) return tensor.integers(tensor_proto::int64_data);
    if (value.type == u32) return tensor.integers(tensor_proto::uint64_data);
    Integers numbers = tensor.integers(tensor_proto::int32_data);
    if (bits(value.type) == 4) return nibbles(numbers, value);
    if (!is_float(value.type)) return numbers;
    Reals reals(numbers.size());
    std::ranges::transform(numbers, reals.begin(), value.type == f16 ? from_f16 : from_bf16);
    return reals;
}

std::uint64_t byte_count(std::string_view text) {
    std::uint64_t count = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
    if (error != std::errc() || end != text.data() + text.size())
        refuse("its offset or length {} is not a number", in_quotes(text));
    return count;
}

}  // namespace

DataType onnx_type(std::int64_t number) {
    using enum DataType;
    static const std::map<std::int64_t, DataType> types = {
        {1, f32},  {2, u8},   {3, i8},    {5, i16}, {6, i32}, {7, i64},          {onnx_bool, u8},
        {10, f16}, {12, u32}, {16, bf16}, {21, u4}, {22, i4}, {onnx_double, f32}};
    const auto found = types.find(number);
    return found == types.end() ? unknown : found->second;
}

std::string_view TensorReader::external_bytes(const OnnxMessage& tensor) {
    std::map<std::string_view, std::string_view> entries;
    for (const std::string_view bytes : tensor.texts(tensor_proto::external_data)) {
        const OnnxMessage entry(bytes);
        entries[entry.text(tensor_proto::entry_key)] = entry.text(tensor_proto::entry_value);
    }
    const std::filesystem::path location = std::filesystem::path(entries["location"]).lexically_normal();
    if (location.empty() || location.is_absolute() || *location.begin() == "..")
        refuse("its weights must be in the model's folder, not at {}", in_quotes(entries["location"]));

    const std::string path = folder_ / location;
    naming(path, [&] {
        if (!files_.contains(path)) files_[path] = map_file(path);
    });
    const Bytes file = files_[path].bytes;
    const std::uint64_t offset = entries.contains("offset") ? byte_count(entries["offset"]) : 0;
    const std::uint64_t length =
        entries.contains("length") ? byte_count(entries["length"]) : file.size() - offset;
    if (offset > file.size() || length > file.size() - offset)
        refuse("its weights lie past the end of {}", path);
    return {reinterpret_cast<const char*>(file.data()) + offset, length};
}

Value TensorReader::read(const OnnxMessage& tensor) {
    const std::int64_t type = tensor.integer(tensor_proto::data_type);
    Value value{std::string(tensor.text(tensor_proto::name)),
                onnx_type(type),
                tensor.integers(tensor_proto::dims),
                {},
                type == onnx_bool};
    try {
        if (value.type == DataType::unknown) refuse("ONNX's element type {} is not supported", type);
        const bool doubles = type == onnx_double;
        const std::int64_t count = elements(value.shape);
        Constant content;
        if (tensor.integer(tensor_proto::data_location) != 0) {
            const std::int64_t bytes = (count * (doubles ? 64 : bits(value.type)) + 7) / 8;
            content = from_raw(external_bytes(tensor).substr(0, bytes), value, doubles);
        } else if (tensor.has(tensor_proto::raw_data)) {
            content = from_raw(tensor.text(tensor_proto::raw_data), value, doubles);
        } else {
            content = from_fields(tensor, value, doubles);
        }
        const std::int64_t held =
            std::visit([](const auto& numbers) { return std::ssize(numbers); }, content);
        if (held != count) refuse("it holds {} values, and its shape needs {}", held, count);
        value.constant = std::make_shared<const Constant>(std::move(content));
    } catch (const BadInput& error) {
        refuse("tensor {}: {}", in_quotes(value.name), error.what());
    }
    return value;
}

std::vector<std::string> TensorReader::files() const {
    std::vector<std::string> paths;
    paths.reserve(files_.size());
    for (const auto& [path, content] : files_) paths.push_back(path);
    return paths;
}

}  // namespace vpu::compiler
