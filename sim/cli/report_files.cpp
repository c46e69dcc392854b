#include "sim/cli/report_files.h"

#include <boost/algorithm/string/predicate.hpp>
#include <filesystem>

#include "sim/io/output.h"
#include "sim/report/csv.h"
#include "sim/report/json.h"
#include "sim/report/page/package_page.h"
#include "sim/report/page/page.h"
#include "sim/report/trace/gtkwave.h"
#include "sim/report/trace/perfetto.h"
#include "sim/report/trace/run_trace.h"
#include "sim/report/trace/trace_json.h"
#include "sim/report/trace/vcd.h"

namespace vpu {

ReportFiles::ReportFiles(CLI::App& command)
    : json_(outputs_.add(command, "--json", "the report as JSON")),
      csv_(outputs_.add(command, "--csv", "the layers as CSV")),
      html_(outputs_.add(command, "--html", "the report as a web page")),
      perfetto_(outputs_.add(command, "--perfetto", "a Perfetto trace, as JSON if the name ends in .json")),
      vcd_(outputs_.add(command, "--vcd", "a waveform, with a GTKWave layout beside it")) {}

std::string layout_path_beside(const std::string& vcd) {
    std::error_code ignored;
    const bool is_stream = vcd == "-" || vcd.starts_with("/dev/std") || vcd.starts_with("/dev/fd/") ||
                           std::filesystem::is_other(vcd, ignored);
    return vcd.empty() || is_stream ? "" : gtkwave_layout_path(vcd);
}

void ReportFiles::check(const std::vector<std::string>& inputs, Outputs others) const {
    others.add_all(outputs_);
    others.add_implied("the GTKWave layout of --vcd", layout_path_beside(vcd_));
    others.check(inputs);
}

void ReportFiles::write(const Report& report) const {
    if (!json_.empty()) write_output(json_, to_json(report));
    if (!csv_.empty()) write_output(csv_, to_csv(report));
    if (!html_.empty()) write_output(html_, to_html(report));
    if (wants_trace()) write_trace(trace_of(report));
    if (!vcd_.empty()) write_output(vcd_, to_vcd(report));
    if (const std::string layout = layout_path_beside(vcd_); !layout.empty())
        write_output(layout, to_gtkwave_layout(report, vcd_));
}

void ReportFiles::write(const PackageRun& run, const PackageReport& report) const {
    if (!json_.empty()) write_output(json_, package_json(report));
    if (!csv_.empty()) write_output(csv_, package_csv(report));
    if (!html_.empty()) write_output(html_, make_package_page(package_json(report)));
    if (wants_trace()) write_trace(package_trace(run, report));
}

void ReportFiles::write_trace(const Trace& trace) const {
    write_output(perfetto_,
                 boost::iends_with(perfetto_, ".json") ? to_trace_json(trace) : to_perfetto(trace));
}

}  // namespace vpu
