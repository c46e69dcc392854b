#include "sim/input/blob/metadata.h"

#include <algorithm>
#include <array>
#include <map>

#include "models/isa/traits.h"
#include "models/support/error.h"
#include "sim/input/blob/byte_reader.h"
#include "sim/input/blob/metadata_records.h"

namespace vpu {
namespace {

using namespace metadata;

/// A parameter or a result of the OpenVINO model.
struct NodeRecord {
    std::array<FixedText, 32> tensor_names;
    std::array<std::uint64_t, max_rank> shape;
    FixedText friendly_name, input_name;
    std::uint32_t type, rank, tensor_name_count, reserved;
};
static_assert(sizeof(NodeRecord) == 8784);
constexpr std::uint32_t boolean_node_type = 2;
constexpr std::uint64_t dynamic_size = UINT64_MAX;

class ArrayChain {
public:
    ArrayChain(Bytes content, std::string_view what) : content_(content), what_(what) {}

    template <typename Record>
    std::vector<Record> next() {
        const ArrayHeader header = next_header();
        if (header.count == 0) return {};
        if (header.element_bytes < sizeof(Record)) {
            refuse("corrupt: array {} of {} has entries of {} bytes instead of {}", arrays_read_, what_,
                   header.element_bytes, sizeof(Record));
        }
        const Bytes data = slice_array(content_, header.data, header.count, header.element_bytes, what_);
        std::vector<Record> records;
        records.reserve(header.count);
        for (std::size_t at = 0; at < data.size(); at += header.element_bytes) {
            records.push_back(read_at<Record>(data, at, what_));
        }
        return records;
    }

    template <typename Record>
    Record next_single() {
        const std::vector<Record> records = next<Record>();
        if (records.empty()) refuse("corrupt: array {} of {} is empty", arrays_read_, what_);
        return records.front();
    }

    void skip() { next_header(); }

private:
    ArrayHeader next_header() {
        const bool ended = arrays_read_++ > 0 && position_ == 0;
        if (ended) return {};
        const auto header = read_at<ArrayHeader>(content_, position_, what_);
        position_ = header.next;
        return header;
    }

    Bytes content_;
    std::string_view what_;
    std::uint64_t position_ = 0;
    int arrays_read_ = 0;
};

std::string text_of(const FixedText& text) { return sanitised({text.data(), text.size()}); }

DataType tensor_type(std::uint32_t code) {
    return code < tensor_types.size() ? tensor_types.at(code) : DataType::unknown;
}

std::string layout_of(const TensorRecord& record, const std::string& name) {
    static constexpr std::array<std::string_view, max_rank + 1> letters_by_rank{
        "", "C", "NC", "CHW", "NCHW", "NCDHW", "123456", "1234567", "12345678"};
    const std::string_view letters = letters_by_rank.at(record.rank);
    std::string layout;
    for (std::size_t position = record.rank; position-- > 0;) {
        const std::size_t axis = (record.order >> (4 * position) & 0xF) - 1;
        if (axis >= letters.size() || layout.find(letters[axis]) != std::string::npos) {
            refuse("corrupt: the metadata gives '{}' the axis order {:#x}", name, record.order);
        }
        layout += letters[axis];
    }
    return layout;
}

BlobTensor tensor_of(const TensorRecord& record, std::string name) {
    constexpr std::uint64_t ddr_bits = ddr_end * 8;
    if (record.rank > max_rank) refuse("corrupt: the metadata gives '{}' {} dimensions", name, record.rank);
    BlobTensor tensor{.name = std::move(name), .type = tensor_type(record.type)};
    tensor.layout = layout_of(record, tensor.name);

    // Doubles cannot overflow here, and are exact for everything that fits the address space.
    double dense_bits = bits(tensor.type);
    double extent_bits = dense_bits;
    for (std::size_t axis = 0; axis < record.rank; ++axis) {
        const std::uint32_t length = record.dimensions.at(axis);
        const std::uint64_t stride_bits = record.strides_bits.at(axis);
        dense_bits *= std::max(length, 1U);
        extent_bits += static_cast<double>(stride_bits) * (std::max(length, 1U) - 1);
        if (stride_bits > ddr_bits || std::max(dense_bits, extent_bits) > ddr_bits) {
            refuse("corrupt: the metadata makes '{}' larger than the address space", tensor.name);
        }
        tensor.shape.push_back(length);
        tensor.strides_bits.push_back(static_cast<std::int64_t>(stride_bits));
    }
    if (std::ranges::count(tensor.shape, 0) == 0) {
        tensor.bytes =
            divide_up<std::uint64_t>(static_cast<std::uint64_t>(std::max(dense_bits, extent_bits)), 8);
    }
    return tensor;
}

TensorIdentity identity_of(const TensorRecord& record, const NodeRecord* node) {
    TensorIdentity identity{text_of(record.name)};
    if (node == nullptr) return identity;
    identity.node_name = text_of(node->friendly_name);
    const std::size_t count = std::min<std::size_t>(node->tensor_name_count, node->tensor_names.size());
    for (const FixedText& text : std::span(node->tensor_names).first(count))
        identity.names.push_back(text_of(text));
    identity.node_shape.assign(node->shape.begin(),
                               node->shape.begin() + std::min<std::size_t>(node->rank, max_rank));
    return identity;
}

/// A tensor can have several names, in no order. The model's own is the one that its node is called after.
std::string users_name(const TensorIdentity& identity) {
    for (const std::string& name : identity.names) {
        if (identity.node_name == name || identity.node_name.starts_with(name + "/sink_port_")) return name;
    }
    return identity.names.empty() ? "" : identity.names.front();
}

/// The compiler names the port with a dynamic tensor's sizes after that tensor.
void pair_with_sizes(const std::vector<TensorRecord>& records, const std::vector<NodeRecord>& nodes,
                     std::vector<BlobTensor>& tensors) {
    std::multimap<std::string, std::size_t> unpaired;
    for (std::size_t index = 0; index < records.size(); ++index) {
        const std::string name = text_of(records[index].name);
        const auto match = unpaired.lower_bound(name);
        if (match == unpaired.end() || match->first != name) {
            if (index < nodes.size()) unpaired.emplace("vpux_ie_shape_" + name, index);
            continue;
        }
        const std::size_t owner = unpaired.extract(match).mapped();
        BlobTensor& tensor = tensors[owner];
        if (bits(tensors[index].type) != 32 ||
            tensors[index].shape != std::vector{std::ssize(tensor.shape)} ||
            tensors[index].strides_bits[0] != 32)
            refuse("corrupt: '{}' cannot hold the sizes of '{}'", name, tensor.name);
        tensors[index].sizes_of = owner;
        for (std::size_t axis = 0; axis < tensor.shape.size(); ++axis) {
            if (nodes[owner].shape.at(axis) == dynamic_size) tensor.dynamic_axes |= 1U << axis;
        }
    }
}

/// The compiler's own names for outputs are internal; the user's are in the OpenVINO nodes.
std::vector<BlobTensor> named_tensors(const std::vector<TensorRecord>& records,
                                      const std::vector<NodeRecord>& nodes) {
    std::vector<BlobTensor> tensors;
    for (std::size_t index = 0; index < records.size(); ++index) {
        TensorIdentity identity = identity_of(records[index], index < nodes.size() ? &nodes[index] : nullptr);
        const std::string name = users_name(identity);
        tensors.push_back(tensor_of(records[index], name.empty() ? identity.internal_name : name));
        tensors.back().holds_weights = identity.internal_name.starts_with("vpux_tw_");
        tensors.back().identity = std::move(identity);
        tensors.back().is_boolean =
            index < nodes.size() && nodes[index].type == boolean_node_type && bits(tensors.back().type) == 8;
    }
    pair_with_sizes(records, nodes, tensors);
    return tensors;
}

}  // namespace

Platform read_platform(const ElfFile& elf) {
    ArrayChain chain(elf.require(SectionType::platform).content, "the platform section");
    return platform_of_code(chain.next_single<std::uint64_t>());
}

void read_metadata(const ElfFile& elf, Blob& blob) {
    ArrayChain chain(elf.require(SectionType::metadata).content, "the metadata section");
    blob.network = text_of(chain.next_single<Identification>().network);

    const auto resources = chain.next_single<Resources>();
    blob.tiles = resources.tiles;
    blob.cmx_bytes = resources.cmx_bytes;
    const int most_tiles = blob.is_wide ? max_tiles : traits(blob.platform).most_tiles;
    const std::uint32_t most_bytes =
        blob.is_wide ? cmx_window_bytes - cmx_workspace_offset(blob.platform) : real_cmx_window_bytes;
    if (blob.tiles < 1 || blob.tiles > most_tiles) {
        refuse("the metadata asks for {} tiles, but platform {} can address 1 to {}", blob.tiles,
               number(blob.platform), most_tiles);
    }
    if (blob.cmx_bytes > most_bytes) {
        refuse("the metadata asks for {} bytes of CMX per tile, but a tile can address {}", blob.cmx_bytes,
               most_bytes);
    }

    // Tensors are listed as the network has them, then as the device takes them from the caller's buffers.
    chain.skip();
    chain.skip();
    const auto inputs = chain.next<TensorRecord>();
    const auto outputs = chain.next<TensorRecord>();
    const auto profiling_outputs = chain.next<TensorRecord>();
    chain.skip();  // preprocessing
    blob.inputs = named_tensors(inputs, chain.next<NodeRecord>());
    blob.outputs = named_tensors(outputs, chain.next<NodeRecord>());
    if (!profiling_outputs.empty()) blob.profiling_output = named_tensors(profiling_outputs, {}).front();
}

}  // namespace vpu
