#include "sim/input/blob/containers/formats.h"

#include <algorithm>
#include <climits>
#include <map>
#include <protozero/pbf_writer.hpp>

#include "models/support/error.h"
#include "sim/input/blob/byte_reader.h"
#include "sim/input/blob/onnx_message.h"

namespace vpu {
namespace {

struct ContextNode {
    std::string_view name;
    std::string_view provider;
    std::string_view context;  ///< the data, or a file's name; empty if another node has it
    bool embedded = true;
};

ContextNode read_context_node(const OnnxMessage& message) {
    ContextNode node{.name = message.text(node_proto::name)};
    for (const std::string_view bytes : message.texts(node_proto::attribute)) {
        const OnnxMessage attribute(bytes);
        const std::string_view key = attribute.text(attribute_proto::name),
                               text = attribute.text(attribute_proto::s);
        if (key == "embed_mode") node.embedded = attribute.integer(attribute_proto::i) != 0;
        if (key == "ep_cache_context") node.context = text;
        if (key == "source") node.provider = text;
        if (key == "partition_name" && !text.empty()) node.name = text;
    }
    return node;
}

std::vector<ContextNode> read_context_nodes(Bytes model) {
    std::vector<ContextNode> nodes;
    for (const std::string_view bytes :
         OnnxMessage(as_text(model)).child(model_proto::graph).texts(graph_proto::node)) {
        if (const OnnxMessage node(bytes); node.text(node_proto::op_type) == "EPContext")
            nodes.push_back(read_context_node(node));
    }
    if (nodes.empty()) {
        refuse(
            "this is an ONNX model with no EPContext node, not a blob; compile it for the NPU first, "
            "with vpu-sim compile");
    }
    const std::string provider = printable_name(nodes.front().provider);
    std::erase_if(nodes, [](const ContextNode& node) {
        return !node.provider.empty() && node.provider.find("OpenVINO") == std::string_view::npos;
    });
    if (nodes.empty()) refuse("this ONNX model was compiled by {}, not by OpenVINO for the NPU", provider);
    return nodes;
}

/// A name from Windows has backslashes. One that leads out of the model's folder keeps only its last part.
std::filesystem::path path_beside_model(std::string_view written) {
    std::string name(written.substr(0, PATH_MAX));
    std::ranges::replace(name, '\\', '/');
    const std::filesystem::path path = std::filesystem::path(sanitised(name)).lexically_normal();
    const bool has_drive = name.find(":/") == 1;
    const bool leaves = path.is_absolute() || has_drive || (!path.empty() && *path.begin() == "..");
    return leaves ? path.filename() : path;
}

/// What a node's context holds: one export, or a context binary with many, by name.
struct Context {
    Partition whole;
    std::map<std::string, SharedBytes, std::less<>> by_name;

    [[nodiscard]] Partition partition(std::string_view name) const {
        Partition result = whole;
        result.name = name;
        if (const auto found = by_name.find(name); found != by_name.end()) {
            result.data = found->second;
        } else if (!by_name.empty()) {
            result.fault = "the context binary has no blob of that name";
        }
        return result;
    }
};

/// Opens each context once, however many nodes share it.
class Contexts {
public:
    Contexts(SharedBytes model, std::optional<std::filesystem::path> folder)
        : model_(std::move(model)), folder_(std::move(folder)) {}

    const Context& of(const ContextNode& node) {
        const std::string file = node.embedded ? "" : path_beside_model(node.context).string();
        const auto [entry, is_new] =
            opened_.try_emplace({node.embedded ? node.context.data() : nullptr, file});
        Context& context = entry->second;
        if (!is_new) return context;
        context.whole.file = file;
        try {
            context.whole.data = node.embedded ? model_.part(as_bytes(node.context)) : map(file);
            if (is_onnx_runtime_bin(context.whole.data.bytes)) {
                for (const Partition& part : onnx_runtime_bin_partitions(context.whole.data)) {
                    context.by_name.emplace(part.name, part.data);
                }
            }
        } catch (const BadInput& error) {
            context.whole.fault = error.what();
        }
        return context;
    }

private:
    [[nodiscard]] SharedBytes map(const std::string& file) const {
        if (file.empty()) refuse("the EPContext node names no file");
        if (!folder_) refuse("a model given as bytes cannot refer to a file");
        return map_file(*folder_ / file);
    }

    SharedBytes model_;
    std::optional<std::filesystem::path> folder_;
    std::map<std::pair<const char*, std::string>, Context> opened_;
};

}  // namespace

bool is_onnx_model(Bytes bytes) {
    // Protobuf has no magic, but writers put ir_version first and another of a model's fields next.
    constexpr std::string_view later_tags = "\x12\x1A\x22\x28\x32\x3A\x42\x72";
    return bytes.size() > 2 && bytes[0] == 0x08 && bytes[1] < 0x80 &&
           later_tags.find(static_cast<char>(bytes[2])) != std::string_view::npos;
}

bool is_onnx_source(Bytes bytes) {
    try {
        const auto nodes = OnnxMessage(as_text(bytes)).child(model_proto::graph).texts(graph_proto::node);
        return !nodes.empty() && std::ranges::none_of(nodes, [](std::string_view text) {
            const OnnxMessage node(text);
            return node.text(node_proto::op_type) == "EPContext" || !read_context_node(node).context.empty();
        });
    } catch (const BadInput&) {
        return false;
    }
}

std::vector<Partition> onnx_partitions(const SharedBytes& model,
                                       const std::optional<std::filesystem::path>& folder) {
    const std::vector<ContextNode> nodes = read_context_nodes(model.bytes);
    const auto main =
        std::ranges::find_if(nodes, [](const ContextNode& node) { return !node.context.empty(); });
    if (main == nodes.end()) refuse("no EPContext node of this ONNX model has an ep_cache_context");

    Contexts contexts(model, folder);
    const Context& main_context = contexts.of(*main);
    std::vector<Partition> partitions;
    for (const ContextNode& node : nodes) {
        const Context& context = node.context.empty() ? main_context : contexts.of(node);
        partitions.push_back(context.partition(node.name));
        if (node.context.empty() && context.by_name.empty() && context.whole.fault.empty()) {
            partitions.back().fault = "the EPContext node has no ep_cache_context";
        }
    }
    return partitions;
}

std::string onnx_model_embedding(const std::vector<Partition>& partitions) {
    std::string bytes;
    {
        protozero::pbf_writer model(bytes);
        model.add_int64(model_proto::ir_version, 8);
        protozero::pbf_writer graph(model, model_proto::graph);
        for (const Partition& partition : partitions) {
            const std::string_view data = as_text(partition.data.bytes);
            if (data.size() > INT_MAX) refuse("its blob is too large to embed: ONNX ends at 2 GiB");
            protozero::pbf_writer node(graph, graph_proto::node);
            node.add_string(node_proto::name, partition.name);
            node.add_string(node_proto::op_type, "EPContext");
            protozero::pbf_writer attribute(node, node_proto::attribute);
            attribute.add_string(attribute_proto::name, "ep_cache_context");
            attribute.add_string(attribute_proto::s, data.data(), data.size());
        }
    }
    return bytes;
}

}  // namespace vpu
