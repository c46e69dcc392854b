#include "sim/cli/report_files.h"

#include <boost/algorithm/string/predicate.hpp>
#include <filesystem>

#include "sim/cli/log.h"
#include "sim/io/output.h"
#include "sim/report/contents.h"
#include "sim/report/trace/formats.h"

namespace vpu {

namespace {

ExitStatus report_mismatches(const std::vector<OutputSummary>& outputs, std::string_view lead) {
    ExitStatus status = ExitStatus::fine;
    for (const auto& [name, type, shape, error] : outputs) {
        if (!error || error->matches()) continue;
        const std::string whole = fmt::format("its relative L2 error is {:.3g}, and {:g} is allowed",
                                              error->relative_l2, error->tolerance);
        tell(fmt::format("{}the output '{}' is not as expected: {}", lead, name,
                         error->wrong_part.empty() ? whole : error->wrong_part));
        status = ExitStatus::finding;
    }
    return status;
}

ExitStatus report_values(const Analysis& analysis, std::string_view lead) {
    if (!analysis.values) return ExitStatus::fine;
    const auto warn_of = [&](std::string_view fault, std::optional<LayerIndex> layer) {
        if (layer)
            tell(
                fmt::format("{}values {} the NPU's fp16 in '{}'", lead, fault, analysis.layers[*layer].name));
    };
    warn_of("overflow", analysis.values->first_overflow);
    warn_of("underflow", analysis.values->first_underflow);
    return report_mismatches(analysis.values->outputs, lead);
}

ExitStatus report_stall(const Report& report) {
    const Workload& workload = report.request.workload;
    tell(fmt::format("{}: {} schedule stalls", workload.path(), workload.scenario ? "a" : "the"),
         report.result.stall);
    if (!workload.scenario) log_message(explain_stall(report.blobs().back().blob, workload.chip));
    return ExitStatus::finding;
}

}  // namespace

ReportFiles::ReportFiles(CLI::App& command, Outputs& outputs)
    : outputs_(outputs),
      json_(outputs_.add(command, "--json", "the report as JSON")),
      csv_(outputs_.add(command, "--csv", "the layers, or a scenario's stages, as CSV")),
      html_(outputs_.add(command, "--html", "the report as a web page")),
      perfetto_(outputs_.add(command, "--perfetto", "a Perfetto trace, as JSON if the name ends in .json")),
      vcd_(outputs_.add(command, "--vcd", "a waveform, with a GTKWave layout beside it")) {
    command.add_flag("--all", all_, "Show every layer, not only the largest");
}

std::string layout_path_beside(const std::string& vcd) {
    std::error_code ignored;
    const bool is_stream = vcd == "-" || vcd.starts_with("/dev/std") || vcd.starts_with("/dev/fd/") ||
                           std::filesystem::is_other(vcd, ignored);
    return vcd.empty() || is_stream ? "" : gtkwave_layout_path(vcd);
}

void ReportFiles::check(const std::vector<std::string>& inputs) {
    outputs_.add_implied("the GTKWave layout of --vcd", layout_path_beside(vcd_));
    outputs_.check(inputs);
}

ExitStatus ReportFiles::write(const Report& report) const {
    if (!json_.empty()) write_output(json_, to_json(report));
    if (!csv_.empty()) write_output(csv_, to_csv(report));
    if (!html_.empty()) write_output(html_, to_html(report));
    if (!perfetto_.empty())
        write_output(perfetto_,
                     (boost::iends_with(perfetto_, ".json") ? to_trace_json : to_perfetto)(trace_of(report)));
    if (!vcd_.empty()) {
        const Waveform waveform = waveform_of(report);
        write_output(vcd_, waveform.dump());
        if (const std::string layout = layout_path_beside(vcd_); !layout.empty())
            write_output(layout, to_gtkwave_layout(waveform, vcd_));
    }
    if (report.result.stall.empty() && !outputs_.takes_stdout()) write_output("-", to_table(report, all_));
    return report_findings(report);
}

ExitStatus ReportFiles::write(const BoardReport& report) const {
    if (!json_.empty()) write_output(json_, to_json(report));
    if (!csv_.empty()) write_output(csv_, to_csv(report));
    if (!outputs_.takes_stdout()) write_output("-", to_table(report, all_));
    return report_mismatches(report.result.output_summaries, "");
}

ExitStatus report_findings(const Report& report, std::string_view lead) {
    if (!report.result.stall.empty()) return report_stall(report);
    return report.result.deployment ? ExitStatus::fine : report_values(report.result.analysis(), lead);
}

}  // namespace vpu
