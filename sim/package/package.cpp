#include "sim/package/package.h"

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>
#include <span>

#include "models/support/error.h"
#include "sim/input/blob/byte_reader.h"
#include "sim/input/blob/containers/package_file.h"
#include "sim/io/text.h"

namespace vpu {
namespace {

using Manifest = nlohmann::json;

/// Far above any model's, and low enough for sums and products that cannot overflow.
constexpr std::int64_t largest_count = std::int64_t{1} << 48;
constexpr int deepest_manifest = 8;

const Manifest::array_t& manifest_list(const Manifest& object, const char* key) {
    return object.at(key).get_ref<const Manifest::array_t&>();
}

std::int64_t manifest_count(const Manifest& number) {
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

std::vector<ModelPort> read_ports(const Manifest::array_t& rows) {
    std::vector<ModelPort> ports;
    for (const Manifest& row : rows) {
        ModelPort& port = ports.emplace_back(ModelPort{row.at("name"), element_type_named(row.at("type"))});
        if (row.contains("table_entries")) port.table_entries = manifest_count(row["table_entries"]);
        if (row.at("shape").is_null()) continue;
        port.shape.emplace();
        double extent = 1;
        for (const Manifest& size : manifest_list(row, "shape"))
            extent *=
                std::max<double>(1, static_cast<double>(port.shape->emplace_back(manifest_count(size))));
        if (extent > static_cast<double>(largest_count)) refuse("{} is too large", in_quotes(port.name));
    }
    return ports;
}

PlacedNode read_node(const Manifest& row, std::size_t parts) {
    PlacedNode node{row.at("name"), row.at("type"), row.at("device") == "npu", row.at("runs")};
    if (!row.at("part").is_null()) node.part = manifest_count(row["part"]);
    if (node.part >= parts) refuse("node {} is in a part that does not exist", in_quotes(node.name));
    if (!row.at("reason").is_null()) node.reason = row["reason"];
    if (!row.at("macs").is_null()) node.macs = manifest_count(row["macs"]);
    return node;
}

void check_data_flow(const Package& package) {
    std::set<std::string> known;
    const auto require = [&](const std::string& tensor) {
        if (!known.contains(tensor)) refuse("nothing computes {} before it is needed", in_quotes(tensor));
    };
    for (const ModelPort& input : package.inputs) {
        if (!input.shape) refuse("the input {} has no shape", in_quotes(input.name));
        known.insert(input.name);
    }
    for (const PackagePart& part : package.parts) {
        std::ranges::for_each(part.inputs, require);
        known.insert(part.outputs.begin(), part.outputs.end());
    }
    for (const ModelPort& output : package.outputs) require(output.name);
}

void read_manifest(const std::vector<PackageMember>& members, Package& package) {
    const Manifest manifest = Manifest::parse(as_text(members[0].data.bytes), [](int depth, auto, auto&) {
        if (depth > deepest_manifest) refuse("its manifest is nested too deeply");
        return true;
    });
    package.model = manifest.at("model");
    package.chip = {manifest.at("chip").at("platform"), manifest.at("chip").at("set")};
    // Any other name would be taken for a path.
    if (std::ranges::count(built_in_configs(), package.chip.name_or_file) == 0)
        refuse("its platform {} is not one of this vpu-sim's", in_quotes(package.chip.name_or_file));
    package.inputs = read_ports(manifest_list(manifest, "inputs"));
    package.outputs = read_ports(manifest_list(manifest, "outputs"));
    manifest.at("notices").get_to(package.notices);

    const Manifest::array_t& parts = manifest_list(manifest, "parts");
    const auto member = [&](std::size_t number, const Manifest& device) {
        if (number >= members.size() ||
            device != device_name(members[number].kind == PackageMember::Kind::blob))
            refuse("its manifest lists other parts than it holds");
        return members[number].data;
    };
    std::size_t next_stand_in = parts.size() + 1;
    for (const Manifest& row : parts) {
        const bool on_npu = row.at("device") == device_name(true);
        package.parts.push_back({on_npu, row.at("inputs"), row.at("outputs"), manifest_count(row.at("macs")),
                                 member(package.parts.size() + 1, row.at("device"))});
        if (!on_npu) continue;
        PackagePart& part = package.parts.back();
        if (row.value("stand_in", false)) part.stand_in = member(next_stand_in++, device_name(false));
        part.no_stand_in = row.value("no_stand_in", "");
        part.delicate_node = row.value("delicate_node", "");
        part.masks = row.value("masks", part.masks);
        part.forms = read_ports(manifest_list(row, "forms"));
        if (!std::ranges::equal(part.forms, part.outputs, {}, &ModelPort::name))
            refuse("its manifest lacks the form of an NPU part's output");
    }
    if (next_stand_in != members.size()) refuse("its manifest lists other parts than it holds");
    for (const Manifest& row : manifest_list(manifest, "nodes"))
        package.nodes.push_back(read_node(row, parts.size()));
    check_data_flow(package);
}

SharedBytes map_package(const std::string& path) {
    try {
        return map_file(path);
    } catch (const BadInput& error) {
        refuse_at(path, error);
    }
}

}  // namespace

Blob PackagePart::blob(const std::string& name) const {
    return load_blob({content.bytes.begin(), content.bytes.end()}, name);
}

ConfigChoice Package::chip_with(const ConfigChoice& chosen) const {
    if (!chosen.name_or_file.empty()) return chosen;
    ConfigChoice config = chip;
    config.overrides.insert(config.overrides.end(), chosen.overrides.begin(), chosen.overrides.end());
    return config;
}

std::optional<double> Package::npu_mac_percent() const {
    double on_npu = 0, all = 0;
    for (const PackagePart& part : parts) {
        all += static_cast<double>(part.macs);
        on_npu += part.on_npu ? static_cast<double>(part.macs) : 0;
    }
    const bool all_known =
        std::ranges::all_of(nodes, [](const PlacedNode& node) { return node.macs.has_value(); });
    return all_known && all > 0 ? std::optional(100 * on_npu / all) : std::nullopt;
}

bool Package::is_output(const std::string& tensor) const {
    return std::ranges::count(outputs, tensor, &ModelPort::name) > 0;
}

bool Package::is_read_after(std::size_t part, const std::string& tensor, bool on_npu) const {
    return std::ranges::any_of(std::span(parts).subspan(part + 1), [&](const PackagePart& later) {
        return later.on_npu == on_npu && std::ranges::count(later.inputs, tensor) > 0;
    });
}

void refuse_for_package(std::string_view option) {
    refuse("{} does not apply to a whole package; choose one of its NPU parts with --blob N", option);
}

bool is_package(const std::string& path) {
    std::error_code ignored;
    try {
        return std::filesystem::is_regular_file(path, ignored) && is_package_file(map_file(path).bytes);
    } catch (const BadInput&) {
        return false;
    }
}

ConfigChoice config_for_file(const std::string& path, const ConfigChoice& chosen) {
    return is_package(path) ? read_package(path).chip_with(chosen) : chosen;
}

Package read_package(const std::string& path) { return read_package(map_package(path), path); }

Package read_package(const SharedBytes& file, const std::string& path) {
    Package package{.path = path};
    std::vector<PackageMember> members;
    try {
        if (!is_package_file(file.bytes)) refuse("it is not a package");
        members = package_members(file);
        read_manifest(members, package);
    } catch (const BadInput& error) {
        refuse("{}: {}{}", path, members.empty() ? "" : "the package is corrupt: ", error.what());
    } catch (const Manifest::exception& error) {
        const std::string problem = printable_name(error.what());
        refuse("{}: the package is corrupt: in its manifest, {}", path,
               problem.substr(problem.find("] ") + 2));
    }
    return package;
}

}  // namespace vpu
