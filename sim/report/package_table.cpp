#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "models/support/words.h"
#include "sim/report/contents.h"
#include "sim/report/table.h"
#include "sim/session/values/ports.h"

namespace vpu {
namespace {

constexpr std::size_t package_rows_shown = 20;

/// As many whole names as fit, and at least one.
std::string operators_cell(const std::vector<std::string>& operators, std::size_t width) {
    for (std::size_t shown = operators.size();; --shown) {
        std::string text = fmt::format("{}", fmt::join(std::span(operators).first(shown), ", "));
        if (shown < operators.size()) text += fmt::format(", {} more", operators.size() - shown);
        if (text.size() <= width || shown <= 1) return text;
    }
}

std::string parts_section(const Report& report, bool all) {
    const std::size_t operators_width = all ? terminal_columns : 32;
    std::vector<TextRow> rows;
    for (const PartResult& part : report.result.parts) {
        const std::size_t number = rows.size();
        const std::string time = part.time ? one_decimal(to_us(*part.time)) : "-";
        const bool has_copies = part.npu && report.result.is_measured();
        rows.push_back({std::to_string(number), part.npu ? "NPU" : "CPU",
                        std::to_string(report.model().node_count(number)),
                        part.npu ? one_decimal(to_us(part.npu->analysis.latencies.device)) : "-",
                        part.npu ? time : "-", part.npu ? "-" : time,
                        has_copies ? one_decimal(to_us(part.in.time + part.out.time)) : "-",
                        has_copies ? size_text(part.in.bytes + part.out.bytes) : "-",
                        operators_cell(report.model().operators_of(number), operators_width)});
    }
    return lay_out({{"Part"},
                    {"On"},
                    number_column("Nodes"),
                    number_column("Device us"),
                    number_column("End to end us"),
                    number_column("CPU us*"),
                    number_column("Copies us*"),
                    number_column("Copied"),
                    {.heading = "Operators", .max_width = operators_width}},
                   rows) +
           wrapped(
               "",
               "* Measured on this machine, so it differs from run to run. The NPU's times are simulated.");
}

std::string times_section(const Report& report) {
    const Result& result = report.result;
    const auto [device, firmware, end_to_end] = result.analysis().latencies;
    std::string text = fact(
        "Simulated",
        fmt::format(
            "the NPU's parts take {:.1f} us on the device, {:.1f} with the firmware and {:.1f} end to end",
            to_us(device), to_us(firmware), to_us(end_to_end)));
    if (device > 0) text += range_fact(result) + energy_facts(report);
    if (const auto fps = result.measured_throughput_fps) {
        text += fact("Measured",
                     fmt::format("the CPU's parts take {:.1f} us on this machine, and the copies {:.1f}",
                                 to_us(result.cpu_time()), to_us(result.copy_time())));
        text += fact("Together",
                     fmt::format("{:.1f} us, with the parts one after another", to_us(result.total_time())));
        text +=
            fact("Throughput",
                 fmt::format("{:.1f} inferences/s with {} in flight; {:.1f} for the NPU's parts alone", *fps,
                             counted(report.request.options.requests, "request"), result.throughput_fps));
    }
    if (const Totals& totals = result.analysis().totals; device > 0) {
        text += fact("Assumed",
                     fmt::format("{:.1f} us on the device rest on unmeasured SHAVE costs, {:.1f} on assumed "
                                 "densities, and {:.1f} on the cost of strides",
                                 to_us(totals.on_default_shave_costs), to_us(totals.on_assumed_densities),
                                 to_us(totals.on_strided_runs)));
    }
    return text;
}

}  // namespace

std::string package_fact(const CompiledModel& package) {
    return fact("Package", fmt::format("{} ({}, in {})", package.path, package.source_name,
                                       counted(std::ssize(package.parts), "part")));
}

std::string placement_table(const CompiledModel& package, bool all) {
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

std::string package_contents_text(const CompiledModel& package, bool all) {
    const ConfigChoice& chip = package.chip;
    std::string text =
        package_fact(package) +
        fact("Chip", fmt::format("{}{}{}", chip.name_or_file, chip.overrides.empty() ? "" : " with ",
                                 fmt::join(chip.overrides, ", "))) +
        fact("Inputs", ports_text(package.inputs)) + fact("Outputs", ports_text(package.outputs)) +
        placement_table(package, all);
    for (std::size_t part = 0, blobs = 0; part < package.parts.size(); ++part) {
        text += fact(
            fmt::format("Part {}", part),
            fmt::format(
                "{}, {}: {}", package.parts[part].on_npu() ? fmt::format("NPU (--blob {})", blobs++) : "CPU",
                counted(package.node_count(part), "node"), fmt::join(package.operators_of(part), ", ")));
    }
    for (const std::string& notice : package.notices) text += fact("Note", notice);
    return text;
}

std::string package_table(const Report& report, bool all) {
    const bool has_npu_parts = !report.blobs().empty();
    const NpuParameters& chip = report.request.workload.chip;
    return package_fact(report.model()) +
           (has_npu_parts ? fact("Chip", chip.name) + fact("Validation", chip.validation) : "") +
           placement_table(report.model(), all) + '\n' + parts_section(report, all) +
           (has_npu_parts ? '\n' + layer_section(report, all) : "") + '\n' + times_section(report);
}

}  // namespace vpu
