#include "sim/input/package.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <span>

#include "sim/input/blob/byte_reader.h"
#include "sim/input/blob/containers/package_file.h"
#include "sim/io/json.h"
#include "sim/io/naming.h"
#include "sim/io/text.h"

namespace vpu {
namespace {

/// Far above any model's, and low enough for sums and products that cannot overflow.
constexpr std::int64_t largest_count = std::int64_t{1} << 48;

std::int64_t manifest_count(const Json& number) {
    if (!number.is_number_unsigned() || number.get<std::uint64_t>() > largest_count)
        refuse("a count in its manifest is out of range");
    return number.get<std::int64_t>();
}

ElementType element_type_named(const std::string& text) {
    using enum ElementType::Kind;
    for (const ElementType::Kind kind : {boolean, integer, natural, real}) {
        for (const int bytes : {1, 2, 4, 8}) {
            if (name(ElementType{kind, bytes}) == text && text != "f8") return {kind, bytes};
        }
    }
    refuse("its manifest has the unknown type {}", in_quotes(text));
}

std::vector<ModelPort> read_ports(const Json& rows) {
    std::vector<ModelPort> ports;
    for (const Json& row : rows) {
        ModelPort& port = ports.emplace_back(ModelPort{row.at("name"), element_type_named(row.at("type"))});
        if (row.contains("table_entries")) port.table_entries = manifest_count(row["table_entries"]);
        if (row.at("shape").is_null()) continue;
        port.shape.emplace();
        double extent = 1;
        for (const Json& size : list_at(row, "shape"))
            extent *=
                std::max<double>(1, static_cast<double>(port.shape->emplace_back(manifest_count(size))));
        if (extent > static_cast<double>(largest_count)) refuse("{} is too large", in_quotes(port.name));
    }
    return ports;
}

PlacedNode read_node(const Json& row, std::size_t parts) {
    PlacedNode node{row.at("name"), row.at("type"), row.at("device") == "npu", row.at("runs")};
    if (!row.at("part").is_null()) node.part = manifest_count(row["part"]);
    if (node.part >= parts) refuse("node {} is in a part that does not exist", in_quotes(node.name));
    if (!row.at("reason").is_null()) node.reason = row["reason"];
    if (!row.at("macs").is_null()) node.macs = manifest_count(row["macs"]);
    return node;
}

void check_data_flow(const CompiledModel& package) {
    std::set<std::string> known;
    const auto require = [&](const std::string& tensor) {
        if (!known.contains(tensor)) refuse("nothing computes {} before it is needed", in_quotes(tensor));
    };
    for (const ModelPort& input : package.inputs) {
        if (!input.shape) refuse("the input {} has no shape", in_quotes(input.name));
        known.insert(input.name);
    }
    for (const Part& part : package.parts) {
        std::ranges::for_each(part.inputs, require);
        known.insert(part.outputs.begin(), part.outputs.end());
    }
    for (const ModelPort& output : package.outputs) require(output.name);
}

void read_manifest(const Json& manifest, const std::vector<PackageMember>& members, CompiledModel& package) {
    package.source_name = manifest.at("model");
    package.chip = {manifest.at("chip").at("platform"), manifest.at("chip").at("set")};
    // Any other name would be taken for a path.
    if (std::ranges::count(built_in_configs(), package.chip.name_or_file) == 0)
        refuse("its platform {} is not one of this vpu-sim's", in_quotes(package.chip.name_or_file));
    package.inputs = read_ports(list_at(manifest, "inputs"));
    package.outputs = read_ports(list_at(manifest, "outputs"));
    manifest.at("notices").get_to(package.notices);

    const Json& parts = list_at(manifest, "parts");
    const auto member = [&](std::size_t number, const Json& device) {
        if (number >= members.size() ||
            device != device_name(members[number].kind == PackageMember::Kind::blob))
            refuse("its manifest lists other parts than it holds");
        return members[number].data;
    };
    std::size_t next_stand_in = parts.size() + 1;
    for (const Json& row : parts) {
        const bool on_npu = row.at("device") == device_name(true);
        const std::size_t number = package.parts.size();
        Part& part = package.parts.emplace_back(
            Part{{}, row.at("inputs"), row.at("outputs"), manifest_count(row.at("macs"))});
        const SharedBytes content = member(number + 1, row.at("device"));
        if (!on_npu) {
            part.onnx = content;
            continue;
        }
        part.blob = std::make_shared<Blob>();  // loaded once the manifest is known to be sound
        if (row.value("stand_in", false)) part.onnx = member(next_stand_in++, device_name(false));
        part.no_stand_in = row.value("no_stand_in", "");
        part.delicate_node = row.value("delicate_node", "");
        part.masks = row.value("masks", part.masks);
        part.forms = read_ports(list_at(row, "forms"));
        if (!std::ranges::equal(part.forms, part.outputs, {}, &ModelPort::name))
            refuse("its manifest lacks the form of an NPU part's output");
    }
    if (next_stand_in != members.size()) refuse("its manifest lists other parts than it holds");
    for (const Json& row : list_at(manifest, "nodes")) package.nodes.push_back(read_node(row, parts.size()));
    check_data_flow(package);
}

}  // namespace

CompiledModel read_package(const SharedBytes& file, const std::string& path) {
    CompiledModel package{.path = path, .is_package = true};
    const std::vector<PackageMember> members = naming(path, [&] { return package_members(file); });
    read_json(as_text(members[0].data.bytes), path + ": the package is corrupt",
              [&](const Json& manifest) { read_manifest(manifest, members, package); });
    for (std::size_t number = 0; number < package.parts.size(); ++number) {
        const Part& part = package.parts[number];
        if (!part.on_npu()) continue;
        *part.blob = load_blob(members[number + 1].data, fmt::format("{}, part {}", path, number));
        if (!std::ranges::equal(part.blob->outputs, part.forms, {}, &BlobTensor::name, &ModelPort::name))
            refuse("{}: its blob has other outputs than the manifest lists", part.blob->path);
    }
    return package;
}

}  // namespace vpu
