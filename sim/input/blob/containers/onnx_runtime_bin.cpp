#include "sim/input/blob/containers/formats.h"

#include <algorithm>

#include "models/support/error.h"
#include "sim/input/blob/byte_reader.h"

namespace vpu {
namespace {

constexpr std::string_view bson_index = "the context binary's index";

enum class BsonType : std::uint8_t {
    end = 0x00,
    real = 0x01,
    text = 0x02,
    document = 0x03,
    array = 0x04,
    binary = 0x05,
    boolean = 0x08,
    null = 0x0A,
    int32 = 0x10,
    uint64 = 0x11,
    int64 = 0x12,
};

struct BsonElement {
    BsonType type;
    std::string_view key;
    Bytes value;
};

std::uint64_t bson_value_bytes(BsonType type, Bytes value) {
    using enum BsonType;
    const auto length = [&] { return std::uint64_t{read_at<std::uint32_t>(value, 0, bson_index)}; };
    switch (type) {
        case null: return 0;
        case boolean: return 1;
        case int32: return 4;
        case real:
        case uint64:
        case int64: return 8;
        case document:
        case array: return length();
        case text: return 4 + length();
        case binary: return 5 + length();
        default: refuse("corrupt: {} has an element of type {:#x}", bson_index, static_cast<int>(type));
    }
}

/// One level only. A general BSON parser recurses as deep as the file tells it to, and overflows the stack.
std::vector<BsonElement> bson_elements(Bytes document) {
    ByteReader reader(document, bson_index);
    reader.next<std::uint32_t>();  // the document's length
    std::vector<BsonElement> elements;
    for (auto type = reader.next<BsonType>(); type != BsonType::end; type = reader.next<BsonType>()) {
        const std::string_view rest = as_text(reader.rest());
        const std::string_view key = rest.substr(0, rest.find('\0'));
        reader.take(key.size() + 1);
        elements.push_back({type, key, reader.take(bson_value_bytes(type, reader.rest()))});
    }
    return elements;
}

const BsonElement& bson_member(const std::vector<BsonElement>& elements, std::string_view key) {
    const auto found = std::ranges::find(elements, key, &BsonElement::key);
    if (found == elements.end()) refuse("corrupt: {} lacks '{}'", bson_index, key);
    return *found;
}

std::vector<BsonElement> bson_document(const BsonElement& element) {
    if (element.type != BsonType::document) {
        refuse("corrupt: '{}' in {} is not a document", printable_name(element.key), bson_index);
    }
    return bson_elements(element.value);
}

std::uint64_t bson_integer(const BsonElement& element) {
    if (element.type == BsonType::int32) return read_at<std::uint32_t>(element.value, 0, bson_index);
    if (element.type != BsonType::int64 && element.type != BsonType::uint64) {
        refuse("corrupt: '{}' in {} is not an integer", element.key, bson_index);
    }
    return read_at<std::uint64_t>(element.value, 0, bson_index);
}

void require_known_index_version(const std::vector<BsonElement>& index) {
    const auto found = std::ranges::find(index, "version", &BsonElement::key);
    if (found == index.end() || found->type != BsonType::text) return;
    const std::string version = printable_name(as_text(found->value.subspan(sizeof(std::uint32_t))));
    if (version.substr(0, version.find('.')) != "1") {
        refuse("{} has version {}, and only 1.x is supported", bson_index, version);
    }
}

}  // namespace

bool is_onnx_runtime_bin(Bytes bytes) { return as_text(bytes).starts_with("OVEP_BIN"); }

std::vector<Partition> onnx_runtime_bin_partitions(const SharedBytes& file) {
    struct Header {
        std::uint64_t magic, version, header_bytes, index_offset, index_bytes;
    };
    const auto header = read_at<Header>(file.bytes, 0, "the context binary's header");
    if (header.version != 1) {
        refuse("the ONNX Runtime context binary has version {}, and only 1 is supported", header.version);
    }
    const auto index = bson_elements(slice(file.bytes, header.index_offset, header.index_bytes, bson_index));
    require_known_index_version(index);

    std::vector<Partition> partitions;
    for (const BsonElement& entry : bson_document(bson_member(index, "blob_metadata_map"))) {
        const std::vector<BsonElement> fields = bson_document(entry);
        const Bytes content =
            slice(file.bytes, bson_integer(bson_member(fields, "data_offset")),
                  bson_integer(bson_member(fields, "size")), "blob '" + printable_name(entry.key) + "'");
        partitions.push_back({std::string(entry.key), file.part(content)});
    }
    if (partitions.empty()) refuse("this ONNX Runtime context binary lists no blob");
    return partitions;
}

}  // namespace vpu
