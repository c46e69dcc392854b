#include <fmt/format.h>

#include "sim/io/csv_writer.h"
#include "sim/io/user_text.h"
#include "sim/report/json.h"

namespace vpu {
namespace {

/// Takes each column's cell from the field of that name. Times are to the picosecond.
std::string csv_of(const std::vector<std::string>& columns, const Document& rows) {
    CsvWriter csv;
    csv.cells(columns).end_row();
    for (const Document& row : rows) {
        for (const std::string& column : columns) {
            const Document cell = row.value(column, Document());
            if (cell.is_number()) {
                csv.number(cell, cell.is_number_integer()                             ? 0
                                 : column.ends_with("_us") || column.ends_with("_uj") ? 6
                                                                                      : 3);
            } else {
                csv.text(cell.is_string() ? terminal_safe(cell.get<std::string>()) : "");
            }
        }
        csv.end_row();
    }
    return csv.str();
}

std::string stages_csv(const Report& report) {
    Document rows = Document::array(), whole = deployment_json(report);
    for (Document& model : whole["models"]) {
        for (Document& stage : model["stages"]) {
            stage.update({{"model", model["name"]},
                          {"mean_queue", stage["queue"]["mean"]},
                          {"peak_queue", stage["queue"]["peak"]}});
            rows.push_back(std::move(stage));
        }
    }
    return csv_of({"model", "name", "kind", "blob", "threads", "served", "utilisation_percent",
                   "blocked_percent", "wait_us", "work_us", "device_us", "mean_queue", "peak_queue"},
                  rows);
}

/// The NPU's layers and the CPU's work, in the order in which they run.
Document package_rows(const Report& report, Document& layers) {
    Document rows = Document::array();
    for (std::size_t number = 0; number < report.result.parts.size(); ++number) {
        const PartResult& part = report.result.parts[number];
        const auto add_measured = [&](std::string_view name, const char* kind, Picoseconds time,
                                      bool is_known) {
            rows.push_back({{"name", fmt::format("part {}: {}", number, name)},
                            {"kind", kind},
                            {"part", number},
                            {"latency_us", is_known ? Document(to_us(time)) : Document()},
                            {"device", "cpu"},
                            {"time", "measured"}});
        };
        if (!part.npu) {
            add_measured(fmt::format("{}", fmt::join(report.model().operators_of(number), ", ")), "compute",
                         part.time.value_or(0), part.time.has_value());
            continue;
        }
        add_measured("copies in", "copy", part.in.time, report.result.is_measured());
        for (Document& layer : layers) {
            if (layer["part"] != number) continue;
            layer.update({{"device", "npu"}, {"time", "simulated"}});
            rows.push_back(layer);
        }
        add_measured("copies out", "copy", part.out.time, report.result.is_measured());
    }
    return rows;
}

}  // namespace

std::string to_csv(const BoardReport& report) {
    const Document json = board_json(report);
    return report.model.is_package
               ? csv_of({"part", "device", "nodes", "macs", "time_us", "time"}, json["parts"])
               : csv_of({"name", "type", "engine", "latency_us", "busy_us", "time"}, json["layers"]);
}

std::string to_csv(const Report& report) {
    if (report.result.deployment) return stages_csv(report);
    std::vector<std::string> columns{"name",
                                     "type",
                                     "start_us",
                                     "end_us",
                                     "latency_us",
                                     "dpu_us",
                                     "shave_us",
                                     "dma_us",
                                     "bound",
                                     "kind",
                                     "serves",
                                     "firmware_us",
                                     "stride_penalty_us",
                                     "ddr_bytes",
                                     "macs",
                                     "mac_use_percent"};
    if (report.model().is_package) columns.insert(columns.end(), {"part", "device", "time"});
    if (report.result.generation) columns.emplace_back("part");
    columns.emplace_back("energy_uj");
    Document layers = std::move(model_json(report)["layers"]);
    if (const std::optional<ValueSummary>& values = report.result.analysis().values) {
        const std::string& fault = columns.emplace_back("fp16_range");
        if (values->first_underflow) layers[*values->first_underflow][fault] = "underflow";
        for (const LayerRange& range : values->ranges) {
            if (range.overflowed > 0) layers[range.layer][fault] = "overflow";
        }
    }
    return csv_of(columns, report.model().is_package ? package_rows(report, layers) : layers);
}

}  // namespace vpu
