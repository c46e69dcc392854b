#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "sim/io/user_text.h"
#include "sim/package/package_output.h"
#include "sim/report/json.h"

namespace vpu {
namespace {

using Json = PackageReport;

template <typename Value>
Json or_null(const std::optional<Value>& value) {
    return value ? Json(*value) : Json();
}

double picosecond_sum(double a_us, double b_us) { return to_us(from_us(a_us) + from_us(b_us)); }

/// The operators that a part runs, most frequent first.
std::vector<std::string> operators_of(const Package& package, std::size_t part) {
    std::map<std::string, int> counts;
    for (const PlacedNode& node : package.nodes) {
        if (node.runs && node.part == part) ++counts[node.type];
    }
    std::vector<std::string> types;
    types.reserve(counts.size());
    for (const auto& entry : counts) types.push_back(entry.first);
    std::stable_sort(types.begin(), types.end(),
                     [&](const auto& a, const auto& b) { return counts[a] > counts[b]; });
    return types;
}

Json part_json(const Package& package, std::size_t number) {
    const PackagePart& part = package.parts[number];
    const auto is_inside = [&](const PlacedNode& node) { return node.runs && node.part == number; };
    return {{"part", number},
            {"device", device_name(part.on_npu)},
            {"nodes", std::ranges::count_if(package.nodes, is_inside)},
            {"operators", operators_of(package, number)},
            {"macs", part.macs},
            {"inputs", part.inputs},
            {"outputs", part.outputs}};
}

Json ports_json(const std::vector<ModelPort>& ports) {
    Json rows = Json::array();
    for (const ModelPort& port : ports)
        rows.push_back({{"name", port.name}, {"type", name(port.type)}, {"shape", or_null(port.shape)}});
    return rows;
}

Json node_json(const PlacedNode& node) {
    return {{"name", node.name},
            {"type", node.type},
            {"device", device_name(node.on_npu)},
            {"part", or_null(node.part)},
            {"runs", node.runs},
            {"reason", node.on_npu ? Json() : Json(node.reason)},
            {"macs", or_null(node.macs)}};
}

class ReportMerger {
public:
    explicit ReportMerger(const PackageRun& run) : run_(run) {
        const Package& package = run.package;
        report_ = {{"schema", report_schema},
                   {"package", package_heading(package)},
                   {"chip", nullptr},
                   {"latency_us", {{"device", 0.0}, {"firmware", 0.0}, {"end_to_end", 0.0}}},
                   {"range_us", {{"device", {0.0, 0.0}}, {"end_to_end", {0.0, 0.0}}}},
                   {"measured_us", nullptr},
                   {"total_us", nullptr},
                   {"throughput_fps", 0.0},
                   {"npu_mac_percent", or_null(package.npu_mac_percent())},
                   {"counts", {{"dma", 0}, {"dpu_invariants", 0}, {"dpu_variants", 0}, {"shave", 0}}},
                   {"assumed_us",
                    {{"default_shave_costs", 0.0},
                     {"densities", 0.0},
                     {"strided_runs", 0.0},
                     {"custom_formulas", 0.0}}},
                   {"layer_names", "profiled"}};
        for (const char* list : {"notices", "stall", "engines", "parts", "nodes", "findings", "layers"})
            report_[list] = Json::array();
        for (const std::string& notice : run.notices) report_["notices"].push_back(valid_utf8(notice));
        for (const std::string& line : run.stall) report_["stall"].push_back(line);
        for (const PlacedNode& node : package.nodes) report_["nodes"].push_back(node_json(node));
        if (run.summaries) {
            report_["tensors"] = {{"outputs", Json::array()},
                                  {"first_overflow", nullptr},
                                  {"first_underflow", nullptr},
                                  {"layers", Json::array()}};
            for (const OutputSummary& output : *run.summaries)
                report_["tensors"]["outputs"].push_back(output_json(output));
        }
    }

    Json merge() {
        for (std::size_t part = 0; part < run_.parts.size(); ++part) {
            add_part(part);
            if (run_.package.parts[part].on_npu) add_simulation(part, run_.parts[part].report);
        }
        const double device_us = report_["latency_us"]["device"],
                     npu_us = report_["latency_us"]["end_to_end"];
        if (npu_us > 0) report_["throughput_fps"] = 1e6 / npu_us;
        for (Json& engine : report_["engines"])
            engine["busy_percent"] = device_us > 0 ? 100 * engine["busy_us"].get<double>() / device_us : 0;
        if (run_.is_measured) {
            report_["measured_us"] = {{"cpu", to_us(cpu_)}, {"copies", to_us(copies_)}};
            report_["total_us"] = picosecond_sum(npu_us, to_us(cpu_ + copies_));
        }
        return std::move(report_);
    }

private:
    void add_part(std::size_t number) {
        const PackagePart& part = run_.package.parts[number];
        const PartRun& run = run_.parts[number];
        const auto copies = [&](const Copies& made) {
            return Json{{"bytes", made.bytes},
                        {"measured_us", run_.is_measured ? Json(to_us(made.time)) : Json()}};
        };
        Json row = part_json(run_.package, number);
        row.update({{"time", part.on_npu ? "simulated" : "measured"},
                    {"start_us", to_us(run.start)},
                    {"time_us", run.time ? Json(to_us(*run.time)) : Json()}});
        if (part.on_npu) {
            row.update({{"latency_us", run.report["latency_us"]},
                        {"latency_items", run.report["latency_items"]},
                        {"copies_in", copies(run.in)},
                        {"copies_out", copies(run.out)}});
        }
        report_["parts"].push_back(std::move(row));
        cpu_ += part.on_npu ? 0 : run.time.value_or(0);
        copies_ += run.in.time + run.out.time;
    }

    void add_simulation(std::size_t part, Json own) {
        report_["chip"] = own["chip"];
        for (const char* sums : {"latency_us", "assumed_us"}) {
            for (const auto& [key, sum] : report_[sums].items()) sum = picosecond_sum(sum, own[sums][key]);
        }
        // The parts run on one chip, so their errors go together.
        for (const auto& [level, range] : report_["range_us"].items()) {
            for (const int end : {0, 1}) range[end] = picosecond_sum(range[end], own["range_us"][level][end]);
        }
        for (const auto& [key, sum] : report_["counts"].items())
            sum = sum.get<std::int64_t>() + own["counts"][key].get<std::int64_t>();
        add_new_lines(report_["notices"], own["notices"]);
        for (const Json& engine : own["engines"]) add_engine(engine);

        add_layers(part, own["layers"]);
        for (Json& finding : own["findings"]) {
            for (Json& layer : finding["layers"]) rename(layer["name"]);
            add_finding(finding);
        }
        if (!own.contains("tensors") || !report_.contains("tensors")) return;
        Json& tensors = report_["tensors"];
        for (const char* first : {"first_overflow", "first_underflow"}) {
            if (tensors[first].is_null()) rename(tensors[first] = own["tensors"][first]);
        }
        for (Json& range : own["tensors"]["layers"]) {
            rename(range["name"]);
            tensors["layers"].push_back(range);
        }
    }

    /// Each part has a start-up, and a tensor's name heads rows in each part that it enters or leaves.
    void add_layers(std::size_t part, Json& layers) {
        new_names_.clear();
        for (const Json& layer : layers) {
            std::string name = layer["name"];
            while (!taken_names_.insert(name).second) name += fmt::format(" (part {})", part);
            new_names_[layer["name"]] = name;
        }
        const double device_start_us = to_us(run_.parts[part].start + run_.parts[part].host_lead);
        for (Json& layer : layers) {
            for (const char* key : {"name", "serves"}) rename(layer[key]);
            for (const char* key : {"start_us", "end_us"})
                layer[key] = picosecond_sum(layer[key], device_start_us);
            layer["dpu_tasks"] = Json::array();  // their numbers start again in each part
            layer["part"] = part;
            report_["layers"].push_back(std::move(layer));
        }
    }

    void rename(Json& name) const {
        if (name.is_string() && new_names_.contains(name)) name = new_names_.at(name);
    }

    Json* row_like(const Json& row, const char* list, const char* key) {
        for (Json& known : report_[list]) {
            if (known[key] == row[key]) return &known;
        }
        report_[list].push_back(row);
        return nullptr;
    }

    void add_engine(const Json& engine) {
        if (Json* sum = row_like(engine, "engines", "name")) {
            (*sum)["tasks"] = (*sum)["tasks"].get<std::int64_t>() + engine["tasks"].get<std::int64_t>();
            (*sum)["busy_us"] = picosecond_sum((*sum)["busy_us"], engine["busy_us"]);
        }
    }

    void add_finding(const Json& finding) {
        const auto put_largest_first = [](Json& rows) {
            std::stable_sort(rows.begin(), rows.end(),
                             [](const Json& a, const Json& b) { return a["time_us"] > b["time_us"]; });
        };
        if (Json* sum = row_like(finding, "findings", "kind")) {
            (*sum)["time_us"] = picosecond_sum((*sum)["time_us"], finding["time_us"]);
            for (const Json& layer : finding["layers"]) (*sum)["layers"].push_back(layer);
            put_largest_first((*sum)["layers"]);
        }
        put_largest_first(report_["findings"]);
    }

    const PackageRun& run_;
    Json report_;
    Picoseconds cpu_ = 0, copies_ = 0;
    std::set<std::string> taken_names_;
    std::map<std::string, std::string> new_names_;  ///< of the latest part's layers
};

}  // namespace

PackageReport package_report(const PackageRun& run) { return ReportMerger(run).merge(); }

PackageReport package_contents(const Package& package) {
    Json contents{{"schema", report_schema},
                  {"package", package_heading(package)},
                  {"chip", {{"platform", package.chip.name_or_file}, {"set", package.chip.overrides}}},
                  {"npu_mac_percent", or_null(package.npu_mac_percent())},
                  {"notices", package.notices},
                  {"inputs", ports_json(package.inputs)},
                  {"outputs", ports_json(package.outputs)},
                  {"parts", Json::array()},
                  {"nodes", Json::array()}};
    for (std::size_t part = 0; part < package.parts.size(); ++part)
        contents["parts"].push_back(part_json(package, part));
    for (const PlacedNode& node : package.nodes) contents["nodes"].push_back(node_json(node));
    return contents;
}

PackageReport package_heading(const Package& package) {
    return {{"path", valid_utf8(package.path)}, {"model", package.model}};
}

void add_new_lines(PackageReport& lines, const PackageReport& more) {
    for (const Json& line : more) {
        if (std::count(lines.begin(), lines.end(), line) == 0) lines.push_back(line);
    }
}

std::string package_json(const PackageReport& report) {
    std::vector<std::string> fields;
    for (const auto& [key, value] : report.items()) {
        const bool has_rows = value.is_array() && !value.empty();
        std::vector<std::string> lines;
        for (const Json& row : has_rows ? value : Json::array({value}))
            lines.push_back(row.dump(-1, ' ', true));
        fields.push_back(has_rows ? fmt::format(" \"{}\": [\n  {}\n ]", key, fmt::join(lines, ",\n  "))
                                  : fmt::format(" \"{}\": {}", key, lines[0]));
    }
    return fmt::format("{{\n{}\n}}\n", fmt::join(fields, ",\n"));
}

}  // namespace vpu
