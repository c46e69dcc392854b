#include "sim/study/calibration.h"

#include <fmt/format.h>

#include <filesystem>
#include <set>

#include "sim/input/parameters.h"
#include "sim/input/workload.h"
#include "sim/io/naming.h"
#include "sim/io/python.h"
#include "sim/study/cost_rows.h"
#include "sim/study/network_rows.h"
#include "sim/study/probes.h"

namespace vpu {
namespace {

namespace fs = std::filesystem;

struct MeasuredRow {
    CsvRow row;
    int platform = 0;  ///< 0 for a task that names none
};

std::vector<MeasuredRow> measured_rows(const CalibrationRequest& request) {
    std::vector<MeasuredRow> rows;
    for (const std::string& file : request.files) {
        if (std::error_code ignored; file == "-" || fs::is_other(file, ignored))
            refuse("{}: rows are read more than once, so they must be in a file", file);
        const fs::path folder =
            request.blob_folder.empty() ? fs::path(file).parent_path() : fs::path(request.blob_folder);
        const CsvTable table = CsvTable::read_file(file);
        for (const CsvRow& row : table.rows()) {
            const char* column = table.has_column("blob") ? "platform" : "arch";
            int& platform = rows.emplace_back(MeasuredRow{row}).platform;
            if (row.has(column) || probe_of_row(row)) {
                platform = number(platform_of_row(row, column));
            } else if (table.has_column("blob")) {
                const std::string blob = folder / row.text("blob");
                platform = naming(row.place(), [&] { return open_network(blob).chip.platform; });
            }
        }
    }
    return rows;
}

int only_platform(const std::vector<MeasuredRow>& rows) {
    std::set<int> platforms;
    for (const MeasuredRow& each : rows) platforms.insert(each.platform);
    platforms.erase(0);
    if (platforms.empty()) refuse("no row names its platform; give it with --platform");
    if (platforms.size() > 1)
        refuse("the rows are of the platforms {}; choose one with --platform", fmt::join(platforms, ", "));
    return *platforms.begin();
}

/// That of the processor, if the rows agree on one that we know.
std::string stock_config(const std::vector<MeasuredRow>& rows, int platform) {
    std::set<std::string> presets;
    for (const auto& [row, own_platform] : rows) {
        if (own_platform == platform && row.has("cpu")) presets.insert(preset_of_cpu(row.text("cpu")));
    }
    const std::string preset = presets.size() == 1 ? *presets.begin() : "";
    return !preset.empty() && load_parameters({preset}).platform == platform ? preset
                                                                             : std::to_string(platform);
}

}  // namespace

std::string Calibration::config_at(const std::string& path) const {
    std::string extended = base;
    if (std::ranges::count(built_in_configs(), base) == 0) {
        const fs::path folder = fs::weakly_canonical(fs::absolute(path)).parent_path();
        extended = "." / fs::proximate(base, folder);
    }
    return fmt::format("# Fitted by vpu-sim calibrate.\nformat: {}\nextends: {}\n{}", config_format,
                       json_line(extended), values_yaml);
}

int chosen_platform(const CalibrationRequest& request) {
    if (request.platform.empty() && request.config.empty()) return 0;
    return WorkloadChoice{.config = {request.config}, .platform = request.platform}
        .chip_for_source()
        .platform;
}

void check_files(const CalibrationRequest& request) { measured_rows(request); }

Calibration calibrate(const CalibrationRequest& request) {
    const std::vector<MeasuredRow> rows = measured_rows(request);
    const int chosen = chosen_platform(request), platform = chosen != 0 ? chosen : only_platform(rows);
    const std::string base = request.config.empty() ? stock_config(rows, platform) : request.config;

    Json question{{"platform", std::to_string(platform)},
                  {"fit", request.fitted_keys},
                  {"keep", request.kept_keys},
                  {"folds", request.folds},
                  {"probes", Json::object()},
                  {"fixed", Json::object()}};
    Probes probes;
    for (const auto& [row, own_platform] : rows) {
        const std::optional<std::string> probe = probe_of_row(row);
        if (!probe || own_platform != platform) continue;
        question["probes"][*probe] = probes.blob(row);
        if (!row.has("tiles")) continue;
        const std::int64_t tiles = row.integer("tiles", 1, max_tiles);
        if (question["fixed"].value("tiles", tiles) != tiles)
            row.reject("tiles", "differs from an earlier row's, and a config is of one chip");
        question["fixed"]["tiles"] = tiles;
    }

    std::vector<std::string_view> paths{base, request.blob_folder};
    paths.insert(paths.end(), request.files.begin(), request.files.end());
    const Json answer = PythonChild("_calibrate_command", "fitting a config").ask(question, paths).fields;
    return {answer.at("text"), base, answer.at("yaml"), answer.at("plots")};
}

}  // namespace vpu
