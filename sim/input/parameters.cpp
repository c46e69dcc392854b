#include "sim/input/parameters.h"

#include <algorithm>
#include <numeric>

#include "embedded/common_config.h"
#include "models/support/error.h"
#include "models/timeline/footprint.h"
#include "sim/input/schedule.h"
#include "sim/io/naming.h"

namespace vpu {
namespace {

/// The end of the highest range that the task touches in any tile. A DPU's inputs are left out, since some
/// other task writes them.
Address cmx_reach(Platform platform, const TaskEvent& task) {
    Address reach = 0;
    const auto include = [&](const Extents& extents) {
        for (const Extent& extent : extents) {
            if (extent.begin < ddr_base) reach = std::max(reach, (extent.end - 1) % cmx_window_bytes + 1);
        }
    };
    if (const auto* dma = std::get_if<DmaWork>(&task.work)) {
        include(extents_of(platform, dma->descriptor->source));
        include(extents_of(platform, dma->descriptor->destination));
    } else if (const auto* dpu = std::get_if<DpuWork>(&task.work)) {
        const DpuInvariant& invariant = *dpu->invariant;
        include(output_extents(invariant, task.engine.unit, dpu->variant->output, dpu->variant->halos));
        if (invariant.output_sparse)
            reach =
                std::max<Address>(reach, invariant.output_map_offset + invariant.output_size.volume() / 8);
    } else if (const auto* shave = std::get_if<ShaveWork>(&task.work); shave != nullptr && shave->call) {
        for (const ShaveTensor& tensor : shave->call->arguments.tensors) include(extents_of(tensor));
    }
    return reach;
}

Address cmx_bytes_used(const Blob& blob) {
    Address used = 0;
    const Schedule schedule = read_schedule(blob);
    naming(blob.path, [&] {
        for (const ScheduledTask& task : schedule.tasks)
            used = std::max(used, cmx_reach(blob.platform, task.event));
    });
    return used;
}

void check_cmx(const Blob& blob, int size_kib) {
    // The metadata usually asks for the whole workspace, so only the tasks can tell whether less will do.
    const Address size = Address{1024} * size_kib;
    if (size >= cmx_workspace_offset(blob.platform) + blob.cmx_bytes) return;
    if (const Address used = cmx_bytes_used(blob); used > size) {
        refuse("{}: it uses {} KiB of a tile's CMX, and cmx.size_kib is {}; recompile it for less CMX",
               blob.path, divide_up<Address>(used, 1024), size_kib);
    }
}

}  // namespace

ParameterTable table_of(NpuParameters& parameters) {
    ParameterTable table;
    parameters.describe(table);
    return table;
}

NpuParameters load_parameters(const ConfigChoice& choice) {
    NpuParameters parameters;
    read_config(choice, table_of(parameters), common_config("common.yaml").value_or(""));
    return parameters;
}

NpuParameters load_parameters(Platform platform, const ConfigChoice& choice) {
    ConfigChoice chosen = choice;
    if (chosen.name_or_file.empty()) chosen.name_or_file = std::to_string(number(platform));

    NpuParameters parameters = load_parameters(chosen);
    if (parameters.platform != number(platform)) {
        refuse("the config '{}' is for platform {}, and cannot run work for {}", chosen.name_or_file,
               parameters.platform, number(platform));
    }
    return parameters;
}

void check_fit(const Blob& blob, const NpuParameters& parameters) {
    if (parameters.platform != number(blob.platform)) {
        refuse("{}: it is compiled for platform {}, and the config is for {}", blob.path,
               number(blob.platform), parameters.platform);
    }
    if (blob.tiles > parameters.tiles) {
        refuse("{}: it is compiled for {} tiles, and the config has {}; recompile it for fewer tiles",
               blob.path, blob.tiles, parameters.tiles);
    }
    check_cmx(blob, parameters.cmx.size_kib);
}

Cargo cargo_of(const std::vector<BlobTensor>& tensors) {
    // NPUW keeps its tensors in the device's memory, where the host does not touch them from call to call.
    const bool stays = std::ranges::any_of(
        tensors, [](const BlobTensor& tensor) { return tensor.name.starts_with("npuw_"); });
    Cargo cargo;
    for (const BlobTensor& tensor : tensors) {
        if (tensor.holds_weights) continue;
        ++cargo.tensors;
        if (stays) continue;
        const auto& given = tensor.given_shape;
        const std::uint64_t bytes =
            given.empty() ? tensor.bytes
                          : std::accumulate(given.begin(), given.end(), std::uint64_t{1} * bits(tensor.type),
                                            std::multiplies()) /
                                8;
        cargo.bytes += bytes;
        if (is_float(tensor.type) && bits(tensor.type) == 16) cargo.half_float_bytes += bytes;
    }
    return cargo;
}

}  // namespace vpu
