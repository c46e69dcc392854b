#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "models/support/words.h"
#include "sim/io/user_text.h"
#include "sim/package/package_output.h"
#include "sim/package/ports.h"
#include "sim/report/table.h"
#include "sim/report/text_layout.h"
#include "sim/report/values_text.h"

namespace vpu {
namespace {

constexpr std::size_t package_rows_shown = 20, package_findings_shown = 3;
constexpr auto figure = Column::Kind::number;

std::string time_cell(const PackageReport& time_us) {
    return time_us.is_number() ? fmt::format("{:.1f}", time_us.get<double>()) : "-";
}

std::string heading_line(const Package& package) {
    return fact("Package", fmt::format("{} ({}, in {})", package.path, package.model,
                                       counted(std::ssize(package.parts), "part")));
}

/// As many whole names as fit, and at least one.
std::string operators_cell(const std::vector<std::string>& operators, std::size_t width) {
    for (std::size_t shown = operators.size();; --shown) {
        std::string text = fmt::format("{}", fmt::join(std::span(operators).first(shown), ", "));
        if (shown < operators.size()) text += fmt::format(", {} more", operators.size() - shown);
        if (text.size() <= width || shown <= 1) return text;
    }
}

std::string parts_section(const PackageReport& report, bool all) {
    const std::size_t operators_width = all ? terminal_columns : 32;
    std::vector<TextRow> rows;
    for (const PackageReport& part : report["parts"]) {
        TextRow row{part["part"].dump(),
                    "CPU",
                    part["nodes"].dump(),
                    "-",
                    "-",
                    time_cell(part["time_us"]),
                    "-",
                    "-",
                    operators_cell(part["operators"], operators_width)};
        if (part["device"] == "npu") {
            const PackageReport &in = part["copies_in"], &out = part["copies_out"];
            row[1] = "NPU";
            std::swap(row[4], row[5]);
            row[3] = time_cell(part["latency_us"]["device"]);
            if (in["measured_us"].is_number()) {
                row[6] = time_cell(in["measured_us"].get<double>() + out["measured_us"].get<double>());
                row[7] = size_text(in["bytes"].get<std::uint64_t>() + out["bytes"].get<std::uint64_t>());
            }
        }
        rows.push_back(std::move(row));
    }
    return lay_out({{"Part"},
                    {"On"},
                    {"Nodes", figure},
                    {"Device us", figure},
                    {"End to end us", figure},
                    {"CPU us*", figure},
                    {"Copies us*", figure},
                    {"Copied", figure},
                    {.heading = "Operators", .max_width = operators_width}},
                   rows) +
           wrapped(
               "",
               "* Measured on this machine, so it differs from run to run. The NPU's times are simulated.");
}

std::string npu_layers_section(const PackageReport& report, bool all) {
    std::vector<const PackageReport*> shown;
    for (const PackageReport& layer : report["layers"]) shown.push_back(&layer);
    if (shown.empty()) return {};
    std::string legend;
    if (!all && shown.size() > package_rows_shown) {
        std::stable_sort(shown.begin(), shown.end(), [](const auto* a, const auto* b) {
            return (*a)["latency_us"] > (*b)["latency_us"];
        });
        legend = wrapped(
            "", fmt::format("These are the largest of {} rows; --all lists every one.", shown.size()));
        shown.resize(package_rows_shown);
    }
    std::vector<TextRow> rows;
    for (const PackageReport* layer : shown) {
        TextRow& row = rows.emplace_back(
            TextRow{(*layer)["name"], (*layer)["part"].dump(), time_cell((*layer)["latency_us"])});
        for (const char* busy : {"dpu_us", "shave_us", "dma_us"})
            row.push_back((*layer)[busy] == 0 ? "-" : time_cell((*layer)[busy]));
        row.push_back((*layer)["bound"]);
    }
    return '\n' +
           lay_out({{"NPU layer"},
                    {"Part", figure},
                    {"Latency us", figure},
                    {"DPU us", figure},
                    {"SHAVE us", figure},
                    {"DMA us", figure},
                    {"Bound by"}},
                   rows, all ? std::string::npos : terminal_columns) +
           legend;
}

std::string times_section(const PackageReport& report) {
    const PackageReport &npu = report["latency_us"], &measured = report["measured_us"];
    std::string text =
        fact("Simulated",
             fmt::format("the NPU's parts take {} us on the device, {} with the firmware and {} end to end",
                         time_cell(npu["device"]), time_cell(npu["firmware"]), time_cell(npu["end_to_end"])));
    if (const PackageReport& range = report["range_us"]["end_to_end"]; npu["device"] > 0)
        text += range_fact(range[0], range[1]);
    if (!measured.is_null()) {
        text += fact("Measured", fmt::format("the CPU's parts take {} us on this machine, and the copies {}",
                                             time_cell(measured["cpu"]), time_cell(measured["copies"])));
        text += fact("Together", time_cell(report["total_us"]) + " us, with the parts one after another");
    }
    if (const PackageReport& assumed = report["assumed_us"]; npu["device"] > 0) {
        text +=
            fact("Assumed", fmt::format("{} us on the device rest on unmeasured SHAVE costs, {} on assumed "
                                        "densities, and {} on the cost of strides",
                                        time_cell(assumed["default_shave_costs"]),
                                        time_cell(assumed["densities"]), time_cell(assumed["strided_runs"])));
    }
    for (const PackageReport& notice : report["notices"]) text += fact("Note", notice.get<std::string>());
    return text;
}

std::string advice_section(const PackageReport& report, bool all) {
    std::string text;
    std::size_t shown = 0;
    for (const PackageReport& finding : report["findings"]) {
        if (!all && shown++ == package_findings_shown) break;
        text +=
            fact("Finding", fmt::format("{}: {} us. {}", finding["title"].get<std::string>(),
                                        time_cell(finding["time_us"]), finding["advice"].get<std::string>()));
    }
    return text;
}

std::string outputs_section(const PackageRun& run, const PackageReport& report) {
    if (!run.summaries) return {};
    std::string text = "\n";
    for (const OutputSummary& output : *run.summaries) text += fact("Output", output_text(output));
    const PackageReport& layer = report["tensors"]["first_overflow"];
    text += fact("Overflow", layer.is_null() ? "no value was too large for fp16"
                                             : "fp16 first overflows in " + layer.get<std::string>());
    const PackageReport& too_small = report["tensors"]["first_underflow"];
    return too_small.is_null() ? text : text + underflow_fact(too_small);
}

}  // namespace

std::string placement_table(const Package& package, bool all) {
    // Nodes of one type that stay for one reason share a line.
    std::vector<std::pair<const PlacedNode*, int>> lines;
    std::map<std::pair<std::string, std::string>, std::size_t> places;
    for (const PlacedNode& node : package.nodes) {
        if (node.on_npu || !node.runs) continue;
        const auto [place, is_new] =
            places.try_emplace({all ? node.name : node.type, node.reason}, lines.size());
        ++(is_new ? lines.emplace_back(&node, 0) : lines[place->second]).second;
    }
    const auto on_npu = std::ranges::count(package.nodes, true, &PlacedNode::on_npu);
    const std::optional<double> macs = package.npu_mac_percent();
    std::string text =
        fact("Placement",
             fmt::format("{} of {}{} are on the NPU", on_npu, counted(std::ssize(package.nodes), "node"),
                         macs ? fmt::format(" and {:.1f}% of the MACs", *macs) : ""));
    const std::size_t shown = all ? lines.size() : std::min(lines.size(), package_rows_shown);
    for (const auto& [node, count] : std::span(lines).first(shown)) {
        text += fact(node == lines[0].first ? "On the CPU" : "",
                     fmt::format("{} ({}){}: {}", node->name, node->type,
                                 count > 1 ? fmt::format(" and {} like it", count - 1) : "", node->reason));
    }
    if (shown < lines.size()) text += fact("", "and more, which inspect --all lists");
    return text;
}

std::string contents_table(const Package& package, bool all) {
    const ConfigChoice& chip = package.chip;
    std::string text =
        heading_line(package) +
        fact("Chip", fmt::format("{}{}{}", chip.name_or_file, chip.overrides.empty() ? "" : " with ",
                                 fmt::join(chip.overrides, ", "))) +
        fact("Inputs", ports_text(package.inputs)) + fact("Outputs", ports_text(package.outputs)) +
        placement_table(package, all);
    const PackageReport contents = package_contents(package);
    int blobs = 0;
    for (const PackageReport& part : contents["parts"]) {
        const std::vector<std::string> operators = part["operators"];
        text += fact("Part " + part["part"].dump(),
                     fmt::format("{}, {}: {}",
                                 part["device"] == "npu" ? fmt::format("NPU (--blob {})", blobs++) : "CPU",
                                 counted(part["nodes"], "node"), fmt::join(operators, ", ")));
    }
    for (const std::string& notice : package.notices) text += fact("Note", notice);
    return text;
}

std::string package_table(const PackageRun& run, const PackageReport& report, bool all) {
    std::string text = heading_line(run.package);
    if (const PackageReport& chip = report["chip"]; !chip.is_null())
        text += fact("Chip", chip["name"].get<std::string>()) +
                fact("Validation", chip["validation"].get<std::string>());
    return text + placement_table(run.package, all) + '\n' + parts_section(report, all) +
           npu_layers_section(report, all) + '\n' + times_section(report) + advice_section(report, all) +
           outputs_section(run, report);
}

}  // namespace vpu
