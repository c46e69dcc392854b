#include <fmt/format.h>

#include <map>

#include "sim/io/csv_writer.h"
#include "sim/io/user_text.h"
#include "sim/package/package_output.h"
#include "sim/report/csv.h"

namespace vpu {

std::string package_csv(const PackageReport& report) {
    std::vector<std::string> columns = layer_columns();
    columns.insert(columns.end(), {"part", "device", "time"});
    std::map<std::string, std::string> range_faults;
    if (report.contains("tensors")) {
        columns.emplace_back(range_column);
        const PackageReport& tensors = report["tensors"];
        if (!tensors["first_underflow"].is_null()) range_faults[tensors["first_underflow"]] = "underflow";
        for (const PackageReport& range : tensors["layers"]) {
            if (range["overflowed"] > 0) range_faults[range["name"]] = "overflow";
        }
    }
    CsvWriter csv;
    csv.cells(columns).end_row();

    for (const PackageReport& part : report["parts"]) {
        const auto add = [&](PackageReport row, const char* device, const char* time) {
            row.update({{"part", part["part"]},
                        {"device", device},
                        {"time", time},
                        {range_column, range_faults[row["name"]]}});
            for (const std::string& column : columns) {
                const PackageReport& cell = row[column];
                if (cell.is_number()) {
                    csv.number(cell);
                } else {
                    csv.text(cell.is_string() ? terminal_safe(cell.get<std::string>()) : "");
                }
            }
            csv.end_row();
        };
        const auto add_measured = [&](std::string_view name, const char* kind, const PackageReport& time_us) {
            add({{"name", fmt::format("part {}: {}", part["part"].dump(), name)},
                 {"kind", kind},
                 {"latency_us", time_us}},
                "cpu", "measured");
        };
        if (part["device"] == "cpu") {
            const std::vector<std::string> operators = part["operators"];
            add_measured(fmt::format("{}", fmt::join(operators, ", ")), "compute", part["time_us"]);
            continue;
        }
        add_measured("copies in", "copy", part["copies_in"]["measured_us"]);
        for (const PackageReport& layer : report["layers"]) {
            if (layer["part"] == part["part"]) add(layer, "npu", "simulated");
        }
        add_measured("copies out", "copy", part["copies_out"]["measured_us"]);
    }
    return csv.str();
}

}  // namespace vpu
