#include "sim/input/residents.h"

#include "models/support/error.h"
#include "models/support/limits.h"
#include "models/support/words.h"
#include "sim/input/parameters.h"
#include "sim/io/naming.h"
#include "sim/io/text.h"

namespace vpu {
namespace {

/// The bytes that a request brings to the model, or takes from it.
std::uint64_t port_bytes(const CompiledModel& model, bool of_inputs) {
    if (!model.is_package) {
        const Blob& blob = *model.parts.front().blob;
        return cargo_of(of_inputs ? blob.inputs : blob.outputs).bytes;
    }
    std::uint64_t bytes = 0;
    for (const ModelPort& port : of_inputs ? model.inputs : model.outputs)
        bytes += element_count(port.shape.value_or(Shape())) * port.type.bytes;
    return bytes;
}

bool runs_model(const Scenario::Stage& stage) { return stage.kind == Scenario::Stage::Kind::blob; }

/// One blob serves all the stage's PEs, so it must fit the smallest.
CompileTarget target_of(const Scenario::Stage& stage, const Scenario& scenario) {
    CompileTarget target{scenario.device_of(stage.pes.at(0)).chip.platform, max_tiles};
    for (const int pe : stage.pes) target.tiles = std::min(target.tiles, scenario.pes[pe].tiles);
    return target;
}

void check_placement(const Blob& blob, const Scenario::Stage& stage, const Scenario& scenario) {
    for (const int index : stage.pes) {
        const Scenario::Pe& pe = scenario.pes[index];
        const Scenario::Device& device = scenario.devices[pe.device];
        if (number(blob.platform) != device.chip.platform) {
            refuse("{}: {} is compiled for platform {}, and device {} is a {}", stage.place, blob.path,
                   number(blob.platform), in_quotes(device.name), device.chip.platform);
        }
        if (blob.tiles > pe.tiles) {
            refuse("{}: {} is compiled for {} tiles, and PE {} has {}; recompile it for fewer tiles",
                   stage.place, blob.path, blob.tiles, in_quotes(pe.name), pe.tiles);
        }
        check_fit(blob, device.chip);
    }
}

void size_transfers(std::vector<Scenario::Stage>& stages) {
    for (auto stage = stages.begin(); stage != stages.end(); ++stage) {
        if (stage->cargo == Scenario::Stage::Cargo::inputs) {
            const auto next = std::find_if(stage, stages.end(), runs_model);
            if (next == stages.end())
                refuse("{}: it transfers inputs, and no blob comes after it", stage->place);
            stage->bytes = port_bytes(next->model, true);
        } else if (stage->cargo == Scenario::Stage::Cargo::outputs) {
            const auto last = std::find_if(std::reverse_iterator(stage), stages.rend(), runs_model);
            if (last == stages.rend())
                refuse("{}: it transfers outputs, and no blob comes before it", stage->place);
            stage->bytes = port_bytes(last->model, false);
        }
    }
}

void note_handovers(const Scenario::Model& model, std::vector<std::string>& notices) {
    for (std::size_t i = 1; i < model.stages.size(); ++i) {
        const Scenario::Stage& giver = model.stages[i - 1];
        const Scenario::Stage& taker = model.stages[i];
        if (!runs_model(giver) || !runs_model(taker)) continue;
        const std::uint64_t written = port_bytes(giver.model, false), read = port_bytes(taker.model, true);
        if (written == read) continue;
        notices.push_back(
            fmt::format("In {}, {} writes {} and {} reads {}: they may not be parts of one network.",
                        model.name, giver.name, counted(written, "byte"), taker.name, read));
    }
}

void check_memory(const Scenario& scenario, int number) {
    const Scenario::Device& device = scenario.devices[number];
    const auto is_here = [&](int pe) { return scenario.pes[pe].device == number; };
    double mib = 0;
    for (const Scenario::Model& model : scenario.models) {
        for (const Scenario::Stage& stage : model.stages) {
            if (std::ranges::none_of(stage.pes, is_here)) continue;
            for (const Blob* blob : stage.model.blobs()) {
                for (const DdrImage::Region& region : blob->ddr.regions())
                    mib += static_cast<double>(region.size) / limits::mib;
            }
        }
    }
    if (device.memory_mib && mib > *device.memory_mib) {
        refuse("{}: the blobs on device {} need {:.2f} MiB, and its memory_mib is {}", device.place,
               in_quotes(device.name), mib, *device.memory_mib);
    }
}

/// Devices that share DDR get the fastest of their configs' memories, and each keeps the rate of its own
/// port.
void share_ddr(std::vector<Scenario::Device>& devices, std::vector<std::string>& notices) {
    double shared_gb_s = 0;
    for (const Scenario::Device& device : devices) {
        if (!device.has_own_ddr) shared_gb_s = std::max(shared_gb_s, device.chip.ddr.bandwidth_gb_s);
    }
    for (Scenario::Device& device : devices) {
        DdrParameters& ddr = device.chip.ddr;
        if (device.has_own_ddr || ddr.bandwidth_gb_s == shared_gb_s) continue;
        notices.push_back(
            fmt::format("Device {} shares a DDR of {} GB/s; its own ddr.bandwidth_gb_s of {} sets only the "
                        "rate of its port.",
                        device.name, shared_gb_s, ddr.bandwidth_gb_s));
        ddr.npu_share *= ddr.bandwidth_gb_s / shared_gb_s;
        ddr.bandwidth_gb_s = shared_gb_s;
    }
}

}  // namespace

void load_residents(Scenario& scenario) {
    share_ddr(scenario.devices, scenario.notices);
    for (Scenario::Model& model : scenario.models) {
        for (Scenario::Stage& stage : model.stages) {
            if (!runs_model(stage)) continue;
            stage.model = naming(stage.place, [&] {
                return load_model(stage.model.path, stage.blob_index, stage.compile,
                                  [&] { return target_of(stage, scenario); });
            });
            for (const Blob* blob : stage.model.blobs()) {
                for (const std::string& notice : blob->notices)
                    scenario.notices.push_back(fmt::format("{}, {}: {}", model.name, stage.name, notice));
            }
        }
        size_transfers(model.stages);
        note_handovers(model, scenario.notices);
    }
}

void check_residents(const Scenario& scenario) {
    for (const Scenario::Model& model : scenario.models) {
        for (const Scenario::Stage& stage : model.stages) {
            for (const Blob* blob : stage.model.blobs()) check_placement(*blob, stage, scenario);
        }
    }
    for (int device = 0; device < std::ssize(scenario.devices); ++device) check_memory(scenario, device);
}

}  // namespace vpu
