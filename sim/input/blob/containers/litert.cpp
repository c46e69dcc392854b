#include "sim/input/blob/containers/formats.h"

#include <flatbuffers/flexbuffers.h>

#include <algorithm>
#include <array>
#include <set>

#include "models/support/error.h"
#include "sim/input/blob/byte_reader.h"
#include "sim/input/blob/flat_reader.h"

namespace vpu {
namespace {

namespace litert_field {
constexpr int model_operator_codes = 1, model_subgraphs = 2;
constexpr int code_custom_name = 1;
constexpr int subgraph_operators = 3;
constexpr int operator_code = 0, operator_custom_options = 5;
}  // namespace litert_field

/// The options of each operator that hands a partition to an accelerator.
std::vector<Bytes> dispatch_options(Bytes model) {
    namespace field = litert_field;
    FlatReader reader(model, "the LiteRT model");
    const FlatReader::Table root = reader.root();
    const std::vector<FlatReader::Table> codes = reader.tables(root, field::model_operator_codes);
    std::vector<Bytes> options;
    for (const auto* subgraph : reader.tables(root, field::model_subgraphs)) {
        for (const auto* operation : reader.tables(subgraph, field::subgraph_operators)) {
            const auto code = reader.scalar<std::uint32_t>(operation, field::operator_code);
            if (code < codes.size() &&
                as_text(reader.bytes(codes[code], field::code_custom_name)) == "DISPATCH_OP") {
                options.push_back(reader.bytes(operation, field::operator_custom_options));
            }
        }
    }
    return options;
}

/// The options are a FlexBuffers map that gives a range of the file.
Partition dispatched_partition(const SharedBytes& model, Bytes options) {
    constexpr std::size_t largest_options = 4096;
    constexpr std::string_view damaged =
        "corrupt: the options of the dispatch operator at offset {} are damaged";
    const std::ptrdiff_t place = options.empty() ? 0 : options.data() - model.bytes.data();
    if (options.size() > largest_options) refuse(damaged, place);

    // The copy is aligned, and ends in a zero because the verifier lets a key run to the end.
    std::vector<std::uint8_t> copy(options.size() + 1);
    std::ranges::copy(options, copy.begin());
    std::vector<std::uint8_t> visited;
    if (!flexbuffers::VerifyBuffer(copy.data(), options.size(), &visited)) refuse(damaged, place);
    const flexbuffers::Map map = flexbuffers::GetRoot(copy.data(), options.size()).AsMap();
    const flexbuffers::Reference offset = map["bytecode_offset"];
    const flexbuffers::Reference size = map["bytecode_size"];
    if (!offset.IsIntOrUint() || !size.IsIntOrUint()) refuse(damaged, place);

    const std::string name = printable_name(map["name"].IsString() ? map["name"].AsString().str() : "");
    return {name,
            model.part(slice(model.bytes, offset.AsUInt64(), size.AsUInt64(), "partition '" + name + "'"))};
}

/// For a model whose operators do not say where its exports are.
std::vector<Partition> searched_partitions(const SharedBytes& model) {
    std::vector<Partition> partitions;
    for (const Bytes found : find_exports(model.bytes)) {
        partitions.push_back(
            {fmt::format("export at {}", found.data() - model.bytes.data()), model.part(found)});
    }
    return partitions;
}

}  // namespace

bool is_litert_model(Bytes bytes) { return bytes.size() >= 8 && as_text(bytes).substr(4, 4) == "TFL3"; }

bool is_litert_source(Bytes model) {
    try {
        return dispatch_options(model).empty() && find_exports(model).empty();
    } catch (const BadInput&) {
        return false;
    }
}

std::vector<Partition> litert_partitions(const SharedBytes& model) {
    std::vector<Bytes> dispatches;
    std::string fault =
        "this is a LiteRT model with no compiled partition, not a blob; compile it for the NPU first";
    try {
        dispatches = dispatch_options(model.bytes);
    } catch (const BadInput& error) {
        fault = error.what();
    }

    std::vector<Partition> partitions;
    std::set<const std::uint8_t*> seen;
    for (const Bytes options : dispatches) {
        Partition partition = dispatched_partition(model, options);
        if (!seen.insert(partition.data.bytes.data()).second) continue;
        // Every operator then has the same container, which holds the partitions of them all.
        if (is_global_graph(partition.data.bytes)) return global_graph_partitions(partition.data);
        partitions.push_back(std::move(partition));
    }
    if (partitions.empty()) partitions = searched_partitions(model);
    if (partitions.empty()) throw BadInput(fault);
    return partitions;
}

bool has_litert_prefix(Bytes bytes) { return as_text(bytes).starts_with("LRTOVHDR"); }

Bytes skip_litert_prefix(Bytes bytes) {
    struct Prefix {
        std::array<char, 8> magic;
        std::uint32_t version, backend, reserved;
    };
    const auto prefix = read_at<Prefix>(bytes, 0, "the LiteRT bytecode header");
    if (prefix.version != 1) {
        refuse("the LiteRT bytecode header has version {}, and only 1 is supported", prefix.version);
    }
    const Bytes rest = bytes.subspan(sizeof prefix);
    if (prefix.backend < 2 && !is_export(rest)) {
        refuse("the LiteRT bytecode is for the {}, not the NPU", prefix.backend == 0 ? "CPU" : "GPU");
    }
    return rest;
}

}  // namespace vpu
