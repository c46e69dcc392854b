#include "sim/study/gate/baseline.h"

#include <fmt/format.h>

#include <filesystem>

#include "sim/io/output.h"
#include "sim/io/text_file.h"
#include "sim/study/gate/json_input.h"

namespace vpu {
namespace {

constexpr int baseline_format = 1;

Measurement baseline_entry_from(const Json& entry) {
    Measurement measured{.description = entry.at("description").get<std::string>()};
    if (entry.at("layer_names") == "recovered") measured.names = Measurement::Names::recovered;
    const Json& metrics = entry.at("metrics");
    for (const auto& metric : metrics.items())
        measured.metrics.push_back({metric.key(), figure_at(metrics, metric.key())});
    for (const Json& row : list_at(entry, "layers")) measured.layers.push_back(layer_times_from(row));
    if (entry.contains("on_cpu")) {
        for (const Json& row : list_at(entry, "on_cpu")) measured.cpu_nodes.push_back(node_from(row));
    }
    return measured;
}

Baseline baseline_from(const Json& root) {
    if (!root.contains("baseline_format")) refuse("this is not a baseline: it lacks 'baseline_format'");
    if (const double format = figure_at(root, "baseline_format"); format != baseline_format)
        refuse("the baseline has format {}, and this vpu-sim reads format {}", format, baseline_format);
    Baseline baseline;
    for (const auto& entry : root.at("entries").items())
        baseline[entry.key()] = baseline_entry_from(entry.value());
    return baseline;
}

std::string baseline_entry_text(const std::string& name, const Measurement& measured) {
    std::vector<std::string> metrics;
    for (const Metric& metric : measured.metrics)
        metrics.push_back(fmt::format("\n    {}: {:.3f}", json_line(metric.name), metric.value));
    std::vector<std::string> layers;
    for (const MeasuredLayer& layer : measured.layers) {
        std::string& line = layers.emplace_back("\n    {\"name\": " + json_line(layer.name));
        for (const auto& [metric, value] : layer.metrics()) {
            if (metric != default_layer_metric) line += fmt::format(R"(, "{}": {:.3f})", metric, value);
        }
        line += '}';
    }
    std::vector<std::string> nodes;
    for (const auto& [node, type] : measured.cpu_nodes)
        nodes.push_back(
            fmt::format("\n    "
                        R"({{"name": {}, "type": {}}})",
                        json_line(node), json_line(type)));
    const std::string on_cpu = fmt::format("\n   \"on_cpu\": [{}\n   ],", fmt::join(nodes, ","));
    return fmt::format(R"(
  {}: {{
   "description": {},
   "metrics": {{{}
   }},{}
   "layer_names": "{}",
   "layers": [{}
   ]
  }})",
                       json_line(name), json_line(measured.description), fmt::join(metrics, ","),
                       nodes.empty() ? "" : on_cpu,
                       measured.names == Measurement::Names::recovered ? "recovered" : "profiled",
                       fmt::join(layers, ","));
}

}  // namespace

Baseline read_baseline(const std::string& path) {
    std::error_code error;
    if (!std::filesystem::exists(path, error) && !error) return {};
    const std::string text = read_text_file(path);
    try {
        Baseline baseline;
        read_json(text, path, [&](const Json& root) { baseline = baseline_from(root); });
        return baseline;
    } catch (const BadInput& fault) {
        refuse("{}; restore the baseline, or delete it and run with --update", fault.what());
    }
}

void write_baseline(const std::string& path, const Baseline& baseline) {
    std::vector<std::string> entries;
    for (const auto& [name, measured] : baseline) entries.push_back(baseline_entry_text(name, measured));
    std::error_code reported_by_the_write;
    std::filesystem::create_directories(std::filesystem::path(path).parent_path(), reported_by_the_write);
    write_output(path, fmt::format("{{\n \"baseline_format\": {},\n \"entries\": {{{}\n }}\n}}\n",
                                   baseline_format, fmt::join(entries, ",")));
}

}  // namespace vpu
