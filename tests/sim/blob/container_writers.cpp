#include "container_writers.h"

#include <flatbuffers/flatbuffers.h>
#include <flatbuffers/flexbuffers.h>

#include <nlohmann/json.hpp>
#include <protozero/pbf_writer.hpp>

#include "image_writer.h"

namespace vpu::test {

std::string Export::of(std::string payload) const {
    using U16 = std::uint16_t;
    std::string sizes;
    for (const std::string& schedule : init_schedules) {
        payload += schedule;
        sizes += pack(schedule.size());
    }
    const std::string layout = pack(U16{5}) + "[...]";
    const std::vector<std::string> fields_by_minor{pack(minor, major, U16{2026}, U16{5}, U16{1}),
                                                   pack(init_schedules.size()) + sizes,
                                                   pack(batch),
                                                   pack(1UL, 1UL) + layout + layout,
                                                   pack(0x8'0005),
                                                   pack(encrypted),
                                                   pack(3UL) + "t=2",
                                                   pack(payload_type),
                                                   "a field of the future"};
    std::string metadata;
    for (std::size_t index = 0; index <= minor; ++index) metadata += fields_by_minor.at(index);
    return payload + metadata + std::string(padding_bytes, '\0') + pack(payload.size()) + "OVNPU";
}

std::string export_named(const std::string& network) {
    return Export{}.of(TestImage{.network = network}.bytes());
}

std::string model_cache(const std::string& payload, std::size_t alignment) {
    const std::string start = R"(<?xml version="1.0"?><compiled_blob ie_version="2026" file_info="1")";
    if (alignment == 0) return start + "/>\n" + payload;
    return padded(start + fmt::format(" header_size_alignment=\"{}\"/>\n", alignment), alignment) + payload;
}

std::string context_binary(const std::map<std::string, std::string>& blobs) {
    constexpr std::size_t first_blob = 512;
    nlohmann::json index{{"version", "1.0.0"}, {"weights_metadata_map", {{"w", {{"location", "w.bin"}}}}}};
    std::string contents;
    for (const auto& [name, blob] : blobs) {
        index["blob_metadata_map"][name] = {{"data_offset", first_blob + contents.size()},
                                            {"size", blob.size()}};
        contents += blob;
    }
    std::string bson;
    nlohmann::json::to_bson(index, bson);
    return padded("OVEP_BIN" + pack(1UL, 40UL, 40UL, bson.size()) + bson, first_blob) + contents;
}

std::string onnx_model(const std::vector<OnnxNode>& nodes) {
    std::string graph;
    for (const OnnxNode& node : nodes) {
        protozero::pbf_writer graph_writer(graph);
        protozero::pbf_writer writer(graph_writer, 1);
        writer.add_string(4, node.op_type);
        for (const auto& [key, text] :
             {std::pair{"ep_cache_context", node.context}, std::pair{"partition_name", node.partition},
              std::pair{"source", node.provider}}) {
            protozero::pbf_writer attribute(writer, 5);
            attribute.add_string(1, key);
            attribute.add_string(4, text);
        }
        protozero::pbf_writer attribute(writer, 5);
        attribute.add_string(1, "embed_mode");
        attribute.add_int64(3, node.embedded ? 1 : 0);
    }
    std::string model;
    protozero::pbf_writer writer(model);
    writer.add_int64(1, 10);
    writer.add_message(7, graph);
    return model;
}

std::string litert_model(const std::vector<std::string>& partitions) {
    using Table = flatbuffers::Offset<flatbuffers::Table>;
    constexpr std::size_t first_partition = 512;
    flatbuffers::FlatBufferBuilder builder;
    const auto table = [&](const std::map<int, flatbuffers::Offset<void>>& fields) {
        const auto start = builder.StartTable();
        for (const auto& [field, value] : fields)
            builder.AddOffset(flatbuffers::FieldIndexToOffset(field), value);
        return Table(builder.EndTable(start));
    };
    const auto list = [&](const std::vector<Table>& tables) { return builder.CreateVector(tables).Union(); };

    std::vector<Table> operators;
    std::string contents;
    for (const std::string& partition : partitions) {
        flexbuffers::Builder options;
        options.Map([&] {
            options.UInt("bytecode_offset", first_partition + contents.size());
            options.UInt("bytecode_size", partition.size());
            options.String("name", fmt::format("Partition_{}", operators.size()));
        });
        options.Finish();
        operators.push_back(table({{5, builder.CreateVector(options.GetBuffer()).Union()}}));
        contents += partition;
    }
    const Table code = table({{1, builder.CreateString("DISPATCH_OP").Union()}});
    const Table subgraph = table({{3, list(operators)}});
    builder.Finish(table({{1, list({code})}, {2, list({subgraph})}}), "TFL3");
    const std::string tables(reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize());
    return padded(tables, first_partition) + contents;
}

std::string litert_prefix(std::uint32_t backend) { return "LRTOVHDR" + pack(1, backend, 0); }

std::string global_graph(std::uint16_t version, const std::vector<std::string>& partitions,
                         const std::string& input, const std::string& weights, std::uint8_t backend) {
    const auto named = [](const std::string& name) { return pack(static_cast<int>(name.size())) + name; };
    const auto sized = [](const std::string& bytes) { return pack(bytes.size()) + bytes; };
    std::string file = "OVGLOBAL" + pack(version, 2);
    file += version == 1 ? pack(3) + sized("other") + pack(7) + sized(weights)
                         : pack(3, 0UL, 5UL, 7, 5UL, weights.size()) + sized("other" + weights);
    file += pack(static_cast<int>(partitions.size()));
    for (int number = 0; const std::string& partition : partitions) {
        file += named(fmt::format("Partition_{}", number++)) + pack(backend, 1) + named(input) + pack(7) +
                sized(partition);
    }
    return file;
}

}  // namespace vpu::test
