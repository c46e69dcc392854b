#include <fmt/format.h>

#include <filesystem>
#include <set>

#include "sim/io/user_text.h"
#include "sim/report/table.h"

namespace vpu {
namespace {

std::string share_text(double share) { return fmt::format("{:.1f}%", 100 * share); }

/// The first column holds names, and the others numbers.
std::string figure_table(const std::vector<std::string>& headings, const std::vector<TextRow>& rows) {
    std::vector<Column> columns;
    columns.reserve(headings.size());
    for (const std::string& heading : headings)
        columns.push_back({heading, columns.empty() ? Column::Kind::text : Column::Kind::number});
    return lay_out(columns, rows) + '\n';
}

std::string models_table(const Scenario& scenario, const Deployment& deployment) {
    std::vector<TextRow> rows;
    for (std::size_t i = 0; i < deployment.models.size(); ++i) {
        const Scenario::Model& model = scenario.models[i];
        const ModelFigures& figures = deployment.models[i];
        const bool any = figures.completed > 0;
        const auto latency = [&](int percent) {
            return any ? one_decimal(figures.latency.percentile_us(percent)) : "-";
        };
        rows.push_back({model.name + (figures.is_overloaded() ? " (OVERLOADED)" : ""),
                        std::to_string(figures.completed), one_decimal(figures.throughput_fps), latency(50),
                        latency(95), latency(99), any ? one_decimal(figures.queueing.mean_us()) : "-",
                        model.deadline ? std::to_string(figures.missed_deadlines) : "-",
                        std::to_string(figures.dropped)});
    }
    return figure_table(
        {"Model", "Done", "Per s", "p50 us", "p95 us", "p99 us", "Queueing us", "Missed", "Dropped"}, rows);
}

std::string stages_table(const Scenario& scenario, const Deployment& deployment) {
    std::vector<TextRow> rows;
    for (std::size_t model = 0; model < deployment.models.size(); ++model) {
        const Scenario::Model& plan = scenario.models[model];
        for (std::size_t i = 0; i < plan.stages.size(); ++i) {
            const Scenario::Stage& stage = plan.stages[i];
            const StageFigures& figures = deployment.models[model].stages[i];
            rows.push_back(
                {fmt::format("{}: {}", plan.name, stage.name), std::to_string(stage.threads),
                 share_text(deployment.resources[figures.resource].utilisation), share_text(figures.blocked),
                 one_decimal(figures.mean_wait_us), one_decimal(figures.mean_work_us),
                 stage.kind == Scenario::Stage::Kind::blob ? one_decimal(figures.mean_device_us) : "",
                 one_decimal(figures.mean_queue), std::to_string(figures.peak_queue)});
        }
    }
    return figure_table(
        {"Stage", "Threads", "Busy", "Blocked", "Wait us", "Work us", "Device us", "Queue", "Peak"}, rows);
}

std::string hardware_tables(const Scenario& scenario, const Deployment& deployment) {
    std::vector<TextRow> pes;
    for (std::size_t i = 0; i < deployment.pes.size(); ++i) {
        const Scenario::Pe& pe = scenario.pes[i];
        const PeFigures& figures = deployment.pes[i];
        pes.push_back({pe.name, std::to_string(pe.tiles),
                       share_text(deployment.resources[figures.resource].utilisation),
                       share_text(figures.executing), std::to_string(figures.inferences),
                       std::to_string(figures.switches)});
    }
    std::vector<TextRow> shared;
    for (const Resource& resource : deployment.resources) {
        if (resource.kind != "stage" && resource.kind != "pe")
            shared.push_back({resource.name, share_text(resource.utilisation)});
    }
    return figure_table({"PE", "Tiles", "Busy", "Executing", "Inferences", "Switches"}, pes) +
           figure_table({"Shared", "Busy"}, shared);
}

std::string power_table(const Scenario& scenario, const Deployment& deployment) {
    std::vector<TextRow> rows;
    for (std::size_t i = 0; i < deployment.devices.size(); ++i) {
        const DeviceFigures& figures = deployment.devices[i];
        rows.push_back({scenario.devices[i].name, fmt::format("{:.0f}", figures.dpu_clock_mhz),
                        share_text(figures.awake), fmt::format("{:.3f}", figures.power_w),
                        fmt::format("{:.3f}", figures.ddr_power_w)});
    }
    return figure_table({"Device", "MHz", "Awake", "Mean W", "DDR W"}, rows);
}

std::string bottleneck_text(const Deployment& deployment, const Bottleneck& found) {
    const Resource& busiest = deployment.resources[found.busiest];
    const std::string share = share_text(busiest.utilisation);
    if (!found.demand) return fmt::format("{}, {} busy", busiest.name, share);
    return fmt::format("{}; nothing is saturated, and the busiest is {} at {}", found.demand->name,
                       busiest.name, share);
}

}  // namespace

std::string deployment_table(const Scenario& scenario, const Deployment& deployment) {
    std::string text =
        fmt::format("{}: measured from {} to {} ms, seed {}\n",
                    terminal_safe(std::filesystem::path(scenario.path).filename().string()),
                    to_us(scenario.measured.from) / 1e3, to_us(scenario.measured.to) / 1e3, scenario.seed);
    for (const Scenario::Device& device : scenario.devices) {
        text += wrapped("Device ",
                        fmt::format("{}: {}, {} DDR at {} GB/s", device.name, device.chip.name,
                                    device.has_own_ddr ? "own" : "shared", device.chip.ddr.bandwidth_gb_s));
    }
    text += '\n' + models_table(scenario, deployment) + stages_table(scenario, deployment) +
            hardware_tables(scenario, deployment) + power_table(scenario, deployment);

    const std::string bottleneck = bottleneck_text(deployment, deployment.bottleneck);
    text += wrapped("Bottleneck: ", bottleneck);
    for (std::size_t i = 0; i < deployment.models.size(); ++i) {
        if (const std::string own = bottleneck_text(deployment, deployment.models[i].bottleneck);
            own != bottleneck)
            text += wrapped("  For ", fmt::format("{}: {}", scenario.models[i].name, own));
    }
    for (const std::string& notice : deployment.notices) text += wrapped("Note: ", notice);
    std::set<std::string> validations;
    for (const Scenario::Device& device : scenario.devices) {
        if (validations.insert(device.chip.validation).second)
            text += wrapped("Validation: ", fmt::format("{}: {}", device.chip.name, device.chip.validation));
    }
    return text;
}

}  // namespace vpu
