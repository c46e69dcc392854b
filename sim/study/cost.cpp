#include "sim/study/cost.h"

#include <algorithm>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>

#include "models/dpu/dpu_timing.h"
#include "models/npu/lone_transfer.h"
#include "models/support/error.h"
#include "sim/input/parameters.h"
#include "sim/io/csv_writer.h"
#include "sim/io/text.h"
#include "sim/study/cost_rows.h"
#include "sim/study/network_cost.h"

namespace vpu {
namespace {

/// Reads each platform's config once, and only if a row needs it.
class RowParameters {
public:
    explicit RowParameters(ConfigChoice choice) : choice_(std::move(choice)) {
        if (!choice_.name_or_file.empty()) chosen_ = load_parameters(choice_);
    }

    const NpuParameters& of(const CsvRow& row) {
        if (chosen_) return *chosen_;
        const Platform platform = platform_of_row(row, "arch");
        if (!defaults_.contains(platform)) defaults_.emplace(platform, load_parameters(platform, choice_));
        return defaults_.at(platform);
    }

private:
    ConfigChoice choice_;
    std::optional<NpuParameters> chosen_;
    std::map<Platform, NpuParameters> defaults_;
};

void add_variant_cost(const CsvRow& row, RowParameters& parameters, CsvWriter& csv) {
    // A profile lists the tasks of every engine.
    if (row.has("engine") && fold_name(row.text("engine")) != "dpu") {
        csv.text("").text("");
        return;
    }
    const NpuParameters& npu = parameters.of(row);
    const DpuCost cost = dpu_cost(workload_of_row(row), npu.dpu, npu.ppe);
    csv.number(cost.cycles, 2).text(cost.bound);
}

void add_transfer_cost(const CsvRow& row, RowParameters& parameters, CsvWriter& csv) {
    NpuParameters npu = parameters.of(row);
    if (row.has("fabric_mhz")) npu.fabric_mhz = row.number("fabric_mhz", 1, 1e6);
    const auto [from, to, bytes] = transfer_of_row(row);
    csv.number(to_us(lone_transfer_time(from, to, bytes, npu)), 6);
}

/// Leaves out the predictions of an earlier run, so that a table can be costed again.
std::vector<std::string> without_columns(const std::vector<std::string>& cells,
                                         const std::vector<bool>& dropped) {
    std::vector<std::string> kept;
    kept.reserve(cells.size());
    for (std::size_t column = 0; column < cells.size(); ++column) {
        if (!dropped[column]) kept.push_back(cells[column]);
    }
    return kept;
}

/// `add_cells` gets each row's number, and writes its cells for the `added` columns.
std::string with_columns(const CsvTable& table, const std::vector<std::string>& added,
                         const std::function<void(std::size_t, CsvWriter&)>& add_cells) {
    std::vector<bool> stale;
    for (const std::string& heading : table.header()) {
        stale.push_back(std::ranges::find(added, fold_name(heading)) != added.end());
    }
    CsvWriter csv;
    csv.cells(without_columns(table.header(), stale)).cells(added).end_row();
    for (std::size_t row = 0; row < table.rows().size(); ++row) {
        csv.cells(without_columns(table.rows()[row].cells(), stale));
        add_cells(row, csv);
        csv.end_row();
    }
    return csv.str();
}

CostTable network_table(const CsvTable& table, const std::string& blob_folder, const ConfigChoice& choice) {
    const NetworkPredictions predictions = predict_networks(table.rows(), blob_folder, choice);
    const auto add_cells = [&](std::size_t row, CsvWriter& csv) {
        if (!predictions.by_row.contains(row)) {
            csv.text("").text("").text("");
            return;
        }
        const auto [value, low, high] = predictions.by_row.at(row);
        for (const double figure : {value, low, high}) csv.cells({fmt::format("{:.7g}", figure)});
    };
    return {with_columns(table, {"predicted", "predicted_low", "predicted_high"}, add_cells),
            predictions.notices};
}

}  // namespace

CostTable cost_table(const std::string& csv_path, const ConfigChoice& choice,
                     const std::string& blob_folder) {
    const CsvTable table = CsvTable::read_file(csv_path);
    const std::vector<CsvRow>& rows = table.rows();
    // Measurements are only passed on, but into a file with commas, where no doubt would be left.
    for (const CsvRow& row : rows) {
        for (const char* measured : {"value", "cycles", "vpunn_cycles", "duration_us"}) {
            if (row.has(measured)) row.require_unambiguous(measured);
        }
    }
    RowParameters parameters(choice);
    if (table.has_column("in_shape") || table.has_column("out_shape")) {
        return {with_columns(table, {"predicted_cycles", "bound"}, [&](std::size_t row, CsvWriter& csv) {
            add_variant_cost(rows[row], parameters, csv);
        })};
    }
    if (table.has_column("src_mem") || table.has_column("dst_mem")) {
        return {with_columns(table, {"predicted_us"}, [&](std::size_t row, CsvWriter& csv) {
            add_transfer_cost(rows[row], parameters, csv);
        })};
    }
    if (table.has_column("blob")) {
        return network_table(
            table, blob_folder.empty() ? std::filesystem::path(csv_path).parent_path().string() : blob_folder,
            choice);
    }
    refuse(
        "{} has neither the columns of DPU variants (op, in_shape, out_shape, in_dtype, mpe_mode) nor those "
        "of DMA transfers (src_mem, dst_mem, bytes) or of networks (blob, metric, unit)",
        csv_path);
}

}  // namespace vpu
