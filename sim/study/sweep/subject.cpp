#include "sim/study/sweep/subject.h"

#include <fmt/format.h>

#include "sim/input/settings.h"
#include "sim/io/text_file.h"
#include "sim/study/gate/source.h"
#include "sim/study/sweep/fingerprint.h"

namespace vpu {
namespace {

/// What latency is weighed against, summed over the workload's chips.
Metrics hardware_costs(const Workload& workload) {
    double macs_per_cycle = 0, cmx_bytes = 0, ddr_bandwidth_gb_s = 0;
    bool has_host_ddr = false;
    for (const Scenario::Device& device : workload.devices()) {
        const NpuParameters& chip = device.chip;
        macs_per_cycle += 1.0 * chip.tiles * chip.dpu.int8_macs;
        cmx_bytes += 1024.0 * chip.tiles * chip.cmx.size_kib;
        if (device.has_own_ddr || !std::exchange(has_host_ddr, true))
            ddr_bandwidth_gb_s += chip.ddr.bandwidth_gb_s;
    }
    return {{"macs_per_cycle", macs_per_cycle},
            {"cmx_bytes", cmx_bytes},
            {"ddr_bandwidth_gb_s", ddr_bandwidth_gb_s}};
}

void note_what_is_left_out(const Request& request, std::vector<std::string>& notices) {
    const auto& [model, chip, scenario] = request.workload;
    if (model.is_package)
        notices.emplace_back("The figures are of the NPU's parts, without the CPU's and the copies.");
    int used_tiles = 0;
    for (const Blob* blob : model.blobs())
        used_tiles =
            std::max(used_tiles, std::min(chip.tiles / blob->tiles, request.options.requests) * blob->tiles);
    if (used_tiles < chip.tiles) notices.emplace_back("The costs include tiles that the blob leaves unused.");
}

}  // namespace

Subject::Subject(const std::string& path, const SubjectOptions& options)
    : choice_(options.workload),
      request_{
          .options = {.requests = options.requests.value_or(1)}, .analyses = false, .measures_cpu = false} {
    choice_.path = path;
    choice_.is_scenario = holds_scenario(path);
    if (source_format_of(path) == SourceFormat::onnx && !choice_.asks_for_intels_compiler() &&
        choice_.generation.options().empty()) {
        if (choice_.blob_index)
            refuse("{}: --blob is for files of blobs, and this is a model to compile", path);
        const compiler::Target target = compiler::choose_target(choice_.config);
        request_.workload.chip = target.chip;
        source_tiles_ = target.tiles;
        source_ = compiler::lower_model({path, choice_.compile.shapes}, {});
        return;
    }
    if (choice_.names_scenario() && (options.requests || choice_.blob_index))
        refuse("{}: --requests and --blob are for blobs, and a scenario states its own", path);
    request_.workload = open_workload(choice_);
}

void Subject::check_axes(std::span<const Axis> axes) const {
    ConfigChoice first = choice_.chosen_config(), last = first;
    for (const Axis& axis : axes) {
        if (!is_scenario_key(axis.front().key)) continue;
        if (!request_.workload.scenario)
            refuse("--vary: {} is a key of a scenario, and {} is none", axis.front().key, choice_.path);
        first.overrides.push_back(axis.front().assignment());
        last.overrides.push_back(axis.back().assignment());
    }
    if (!request_.workload.scenario) return;
    try {
        read_scenario(choice_.path, last);
    } catch (const BadInput&) {
        read_scenario(choice_.path, first);
    }
}

std::vector<std::string> Subject::files() const {
    return source_ ? source_->files : request_.workload.files();
}

std::string Subject::fingerprint() const {
    std::string parts = fmt::format(
        "{} {} {} {} {}", request_.options.requests, source_tiles_, fmt::join(choice_.compile.options(), " "),
        fmt::join(choice_.generation.options(), " "), fmt::join(choice_.config.overrides, "\n"));
    for (Scenario::Device device : request_.workload.devices())
        parts += config_to_yaml(table_of(device.chip));
    for (const std::string& file :
         choice_.names_folder() ? std::vector{request_.workload.model.cache_path} : files())
        parts += fingerprint_of_file(file);
    for (const PlacedBlob& placed : request_.workload.blobs()) parts += fingerprint_of(placed.blob);
    return parts;
}

void Subject::apply(std::span<const Setting> settings) {
    Workload& workload = request_.workload;
    if (workload.scenario) {
        // Read again, since how a scenario shares out its tiles depends on the chip.
        for (const Setting& setting : settings) choice_.config.overrides.push_back(setting.assignment());
        workload = open_workload(choice_);
        return;
    }
    apply_settings(settings, table_of(workload.chip));
    const bool varies_tiles = std::ranges::count(settings, "tiles", &Setting::key) != 0;
    if (varies_tiles && choice_.names_folder()) {
        choice_.config.overrides.push_back(fmt::format("tiles={}", workload.chip.tiles));
        workload.model = open_workload(choice_).model;
    } else if (varies_tiles && !workload.model.cache_path.empty()) {
        choice_.compile.tiles = choice_.compile.tiles.value_or(workload.chip.tiles);
        workload.model = load_model(choice_.path, {}, choice_.compile, [&] {
            return CompileTarget{workload.chip.platform, workload.chip.tiles};
        });
    }
    if (!source_) return;
    const compiler::Target target{workload.chip, varies_tiles ? workload.chip.tiles : source_tiles_};
    compiler::check_target(target);
    const std::string image = compiler::compile(source_->network, target, {});
    workload.model = model_of(load_blob({image.begin(), image.end()}, choice_.path));
    workload.chip.tiles = target.tiles;  // the point is the chip that the model was compiled for
}

PointResult Subject::measure(std::span<const Setting> settings) {
    apply(settings);
    const Result result = simulate(request_);
    if (!result.stall.empty())
        return {.error = fmt::format("the schedule stalls: {}", fmt::join(result.stall, "; "))};
    PointResult point{metrics_of(request_, result), result.notices};
    if (!result.deployment) {
        point.figures.push_back({"ddr_bytes", static_cast<double>(result.analysis().totals.usage.ddr_bytes)});
        note_what_is_left_out(request_, point.notices);
    }
    for (Metric& figure : point.figures) {
        if (figure.name == "ddr_bytes") figure.name = "ddr_traffic_bytes";
    }
    for (Metric& cost : hardware_costs(request_.workload)) point.figures.push_back(std::move(cost));
    return point;
}

}  // namespace vpu
