#include "sim/package/package_check.h"

#include <fmt/core.h>

#include "sim/analysis/hazards/check.h"
#include "sim/io/user_text.h"
#include "sim/package/package_output.h"

namespace vpu {

PackageCheck check_package(const Package& package, const ConfigChoice& config) {
    const NpuParameters chip = load_parameters(package.chip_with(config));
    PackageCheck result;
    PackageReport all{{"schema", check_schema},
                      {"package", package_heading(package)},
                      {"finding_counts", PackageReport::object()}};
    for (const char* list : {"findings", "notices", "not_checked"}) all[list] = PackageReport::array();

    for (std::size_t part = 0; part < package.parts.size(); ++part) {
        if (!package.parts[part].on_npu) continue;
        const Blob blob = package.parts[part].blob(fmt::format("{}, part {}", package.path, part));
        const SafetyReport safety = check_schedule(blob, chip);
        result.is_safe &= safety.hazards.total() == 0;
        result.text += (result.text.empty() ? "" : "\n") + safety_text(blob, safety);

        PackageReport own = PackageReport::parse(safety_json(blob, safety));
        for (PackageReport& finding : own["findings"]) {
            finding["part"] = part;
            all["findings"].push_back(finding);
        }
        for (const auto& [kind, count] : own["finding_counts"].items())
            all["finding_counts"][kind] =
                all["finding_counts"].value(kind, std::size_t{0}) + count.get<std::size_t>();
        for (const char* list : {"notices", "not_checked"}) add_new_lines(all[list], own[list]);
    }
    if (result.text.empty())
        result.text = terminal_safe(package.path) + ": no findings, since no part runs on the NPU\n";
    result.json = package_json(all);
    return result;
}

}  // namespace vpu
