#include "sim/session/machine.h"

#include <fmt/core.h>

#include "models/host/host.h"
#include "sim/input/parameters.h"

namespace vpu {
namespace {

/// Moves the bytes over every hop at once, in slices, so that others get their turns. A hop may be null.
void stream_through(std::initializer_list<Bandwidth*> hops, std::uint64_t bytes) {
    constexpr std::uint64_t slice_bytes = 16384;
    for (std::uint64_t moved = 0; moved < bytes; moved += slice_bytes) {
        Picoseconds done = 0;
        for (Bandwidth* hop : hops) {
            if (hop != nullptr)
                done = std::max(done, hop->reserve(now(), std::min(slice_bytes, bytes - moved)));
        }
        sleep_until(done);
    }
}

void scale_engines(sc_core::sc_object& block, const TimeScales& scales) {
    if (auto* engine = dynamic_cast<Scalable*>(&block)) engine->scale_times(scales);
    for (sc_core::sc_object* part : block.get_child_objects()) scale_engines(*part, scales);
}

}  // namespace

Picoseconds HostCores::run(const std::function<void()>& work) {
    const Picoseconds asked = now();
    for (const std::uint64_t ticket = asked_++; count_ && ticket >= done_ + *count_;) sc_core::wait(freed_);
    const Picoseconds start = now();
    work();
    busy_ps_ += static_cast<double>(measured_.overlap(start, now()));
    ++done_;
    freed_.notify();
    return start - asked;
}

double HostCores::utilisation() const {
    return busy_ps_ / static_cast<double>(measured_.length()) / count_.value_or(1);
}

Machine::Machine(const sc_core::sc_module_name& name, const Scenario& scenario,
                 const Instruments& instruments, Deployment& deployment)
    : Block(name),
      deployment_(deployment),
      scenario_(scenario),
      instruments_(instruments),
      cores_(scenario_.host_cores, scenario_.measured) {
    Stepper::allow_running_ahead();
    for (const Scenario::Model& model : scenario_.models) {
        for (const Scenario::Stage& stage : model.stages) {
            for (Blob* blob : stage.model.blobs()) residents_.push_back(blob);
        }
    }
    if (scenario_.host_cores) cores_resource_ = add_resource("host cores", "host_cores");
    for (int device = 0; device < std::ssize(scenario_.devices); ++device) add_device(device);
    if (!instruments.are_recording()) spawn("read_gauges", [this] { read_gauges(); });
}

int Machine::add_resource(std::string name, std::string_view kind, std::vector<int> waits_for) {
    deployment_.resources.push_back({std::move(name), kind, 0, std::move(waits_for)});
    return static_cast<int>(deployment_.resources.size()) - 1;
}

int Machine::add_memory(std::string name, const std::shared_ptr<Bandwidth>& memory, double gb_s) {
    const int resource = add_resource(std::move(name), "ddr");
    gauges_.push_back({resource, [memory] { return memory->busy_until(now()); }});
    memories_.emplace_back(resource, gb_s);
    return resource;
}

void Machine::add_device(int number) {
    const Scenario::Device& device = scenario_.devices[number];
    const double ddr_gb_s = device.chip.ddr.bandwidth_gb_s;
    Unit& unit = units_.emplace_back(*this, device.chip);
    int memory = 0;
    if (device.has_own_ddr) {
        unit.memory = std::make_shared<Bandwidth>(ddr_gb_s);
        memory = add_memory("DDR of " + device.name, unit.memory, ddr_gb_s);
        unit.link.assign(2, Bandwidth(device.link_gb_s));
        unit.link_resource = add_resource("link of " + device.name, "link");
        for (const Bandwidth& way : unit.link)
            gauges_.push_back({unit.link_resource, [&way] { return way.busy_until(now()); }});
    } else {
        if (!shared_memory_resource_) {
            shared_memory_ = std::make_shared<Bandwidth>(ddr_gb_s);
            shared_memory_resource_ = add_memory("shared DDR", shared_memory_, ddr_gb_s);
        }
        unit.memory = shared_memory_;
        memory = *shared_memory_resource_;
    }

    std::vector<int> tiles;
    for (const Scenario::Pe& pe : scenario_.pes) {
        if (pe.device == number) tiles.push_back(pe.tiles);
    }
    std::vector<DdrImage*> images;
    images.reserve(residents_.size());
    for (Blob* blob : residents_) images.push_back(&blob->ddr);
    Sink& sink = instruments_.sink != nullptr ? *instruments_.sink : unit;
    unit.npu = std::make_unique<Npu>(fmt::format("npu_{}", number).c_str(), device.chip, tiles, sink,
                                     instruments_.jitter, instruments_.datapath);
    if (instruments_.time_scales != nullptr && !instruments_.time_scales->empty())
        scale_engines(*unit.npu, *instruments_.time_scales);
    unit.ddr =
        std::make_unique<Ddr>(fmt::format("ddr_{}", number).c_str(), device.chip.ddr, images, unit.memory);
    unit.npu->ddr_socket().bind(unit.ddr->socket);

    const int port = add_resource("DDR port of " + device.name, "ddr_port", {memory});
    for (const Access access : {Access::read, Access::write})
        gauges_.push_back(
            {port, [&unit, access] { return unit.ddr->timing().lane(access).busy_until(now()); }});
    const int dma = add_resource("DMA of " + device.name, "dma", {port});
    for (const DmaEngine& engine : unit.npu->dma_engines()) {
        for (int lane = 0; lane < dma_lanes; ++lane)
            gauges_.push_back({dma, [&engine, lane] { return engine.busy_time(lane); }});
    }
    const int firmware = add_resource("firmware of " + device.name, "firmware");
    gauges_.push_back({firmware, [&unit] { return unit.npu->job_scheduler().processor().busy_time(); }});
    for (const Scenario::Pe& pe : scenario_.pes) {
        if (pe.device != number) continue;
        deployment_.pes.push_back({add_resource("PE " + pe.name, "pe", {firmware, dma})});
        pes_.push_back({deployment_.log.add_track("device " + device.name, "PE " + pe.name)});
    }
}

void Machine::read_gauges() {
    sleep_until(scenario_.measured.from);
    std::vector<Picoseconds> before;
    before.reserve(gauges_.size());
    for (const Gauge& gauge : gauges_) before.push_back(gauge.busy_time());
    sleep_until(scenario_.measured.to);
    for (std::size_t i = 0; i < gauges_.size(); ++i) {
        double& utilisation = deployment_.resources[gauges_[i].resource].utilisation;
        utilisation = std::max(utilisation, scenario_.measured.share(gauges_[i].busy_time() - before[i]));
    }
}

void Machine::Unit::record(const TaskEvent& event) {
    meter.add(event);
    machine.assumptions_.add(event);
    machine.deployment_.log.add(event);
}

void Machine::copy(std::uint64_t bytes, double gb_s) {
    Bandwidth core(gb_s);
    stream_through({&core, shared_memory_.get(), shared_memory_.get()}, bytes);  // a read and a write
}

void Machine::cross_link(Unit& unit, int direction, std::uint64_t bytes) {
    if (!unit.link.empty())
        stream_through({&unit.link[direction], unit.memory.get(), shared_memory_.get()}, bytes);
}

int Machine::choose_device(const Scenario::Stage& stage) {
    const auto load = [&](int pe) {
        const int device = scenario_.pes[pe].device;
        const auto pes_there = std::ranges::count_if(
            stage.pes, [&](int other) { return scenario_.pes[other].device == device; });
        const Unit& unit = units_[device];
        return std::pair(unit.outstanding / static_cast<double>(pes_there), unit.last_chosen);
    };
    return scenario_.pes[std::ranges::min(stage.pes, {}, load)].device;
}

void Machine::execute(const Blob& blob, const Scenario::Stage& stage, int priority,
                      ActivityLog::Activity label, Execution& cost) {
    const int number = choose_device(stage);
    const Scenario::Device& device = scenario_.devices[number];
    Unit& unit = units_[number];
    ++unit.outstanding;
    unit.last_chosen = ++inferences_;

    const auto space = static_cast<int>(std::ranges::find(residents_, &blob) - residents_.begin());
    Submission job{{blob.entry, space, blob.tiles}, priority, 0, from_us(device.switch_us.value_or(0))};
    int first_pe = 0;
    for (const int index : stage.pes) {
        const Scenario::Pe& pe = scenario_.pes[index];
        if (pe.device != number) continue;
        job.groups |= std::uint64_t{1} << pe.group;
        first_pe = index - pe.group;
    }

    const Cargo inputs = cargo_of(blob.inputs), outputs = cargo_of(blob.outputs);
    InferenceEvent inference{.inference = static_cast<std::uint32_t>(inferences_ - 1), .submitted = now()};
    unit.npu->job_scheduler().governor().keep_awake();
    cost.waited += cores_.run([&] { submit_request(device.chip.host, inference, inputs); });
    cross_link(unit, 0, inputs.bytes);
    unit.meter.count_jobs(1, now());
    const JobScheduler::Grant grant = unit.npu->job_scheduler().run(job, inference);
    unit.meter.count_jobs(-1, now());
    unit.meter.add_held_tiles(blob.tiles, grant.since, now());
    cost.waited += grant.queued;
    cost.held += scenario_.measured.overlap(grant.since, now());
    cost.is_warm &= inference.at_full_clocks && !inference.cold;
    cost.on_device += inference.device_end - inference.device_start;
    tally(first_pe + grant.group, grant, inference, label);
    cross_link(unit, 1, outputs.bytes);
    --unit.outstanding;
    cost.waited += cores_.run([&] { complete_request(device.chip.host, inference, outputs); });
    unit.npu->job_scheduler().governor().allow_sleep();
    if (instruments_.sink != nullptr) instruments_.sink->record(inference);
}

void Machine::tally(int pe, const JobScheduler::Grant& grant, const InferenceEvent& inference,
                    ActivityLog::Activity label) {
    const Period& measured = scenario_.measured;
    pes_[pe].held += measured.overlap(grant.since, now());
    pes_[pe].executing += measured.overlap(inference.device_start, inference.device_end);
    if (measured.contains(now())) {
        ++deployment_.pes[pe].inferences;
        deployment_.pes[pe].switches += grant.switched ? 1 : 0;
    }

    label.track = pes_[pe].track;
    deployment_.log.place_inference(inference.inference, label);
    deployment_.log.add(label.as(ActivityLog::Kind::firmware, grant.since, inference.device_start));
    deployment_.log.add(label.as(ActivityLog::Kind::work, inference.device_start, inference.device_end));
    deployment_.log.add(label.as(ActivityLog::Kind::firmware, inference.device_end, now()));
}

std::vector<int> Machine::resources_of(const Scenario::Stage& stage) const {
    std::vector<int> resources;
    if (cores_resource_) resources.push_back(*cores_resource_);
    if (stage.kind == Scenario::Stage::Kind::transfer && shared_memory_resource_)
        resources.push_back(*shared_memory_resource_);
    for (const int pe : stage.pes) {
        resources.push_back(deployment_.pes[pe].resource);
        if (const Unit& unit = units_[scenario_.pes[pe].device]; !unit.link.empty())
            resources.push_back(unit.link_resource);
    }
    return resources;
}

ChipSummary Machine::first_chip() const {
    const NpuParameters& chip = scenario_.devices.front().chip;
    const ProcessingElement& element = units_.front().npu->elements()[0];
    return {.name = chip.name,
            .validation = chip.validation,
            .engines = element.engines(),
            .tiles = chip.tiles,
            .ddr_bandwidth_gb_s = chip.ddr.bandwidth_gb_s,
            .management = std::string(vpu::name(element.management())),
            .harness = chip.host.harness,
            .pace = chip.power.pace,
            .range = chip.range,
            .power = units_.front().meter.model()};
}

std::vector<std::string> Machine::describe_jobs() {
    std::vector<std::string> jobs;
    for (const Scenario::Pe& pe : scenario_.pes) {
        if (const auto space = units_[pe.device].npu->job_scheduler().running_space(pe.group);
            space && !pe.name.empty())
            jobs.push_back(fmt::format("{} on PE {}", residents_[*space]->path, pe.name));
    }
    return jobs;
}

std::vector<std::string> Machine::describe_stall() const {
    std::vector<std::string> lines;
    for (const Scenario::Pe& pe : scenario_.pes) {
        std::vector<std::string> own = units_[pe.device].npu->elements()[pe.group].describe_stall();
        if (pe.name.empty() && !own.empty()) return own;  // the others run the same blob
        for (const std::string& line : own) lines.push_back(fmt::format("PE {}: {}", pe.name, line));
    }
    return lines;
}

void Machine::finish() {
    std::vector<Resource>& resources = deployment_.resources;
    std::vector<std::string>& notices = deployment_.notices;
    const Period& measured = scenario_.measured;
    if (cores_resource_) resources[*cores_resource_].utilisation = cores_.utilisation();
    for (const auto& [resource, gb_s] : memories_)
        deployment_.ddr_bytes += resources[resource].utilisation * gb_s * 1e3 * to_us(measured.length());
    for (const Unit& unit : units_) deployment_.devices.push_back(unit.meter.figures());
    for (std::size_t i = 0; i < pes_.size(); ++i) {
        PeFigures& figures = deployment_.pes[i];
        resources[figures.resource].utilisation = measured.share(pes_[i].held);
        figures.executing = measured.share(pes_[i].executing);
        const Scenario::Device& device = scenario_.devices[scenario_.pes[i].device];
        if (figures.switches > 0 && !device.switch_us) {
            notices.push_back(
                fmt::format("PE {} switches between blobs, and device {} has no switch_us, so a "
                            "switch costs only cold SHAVE caches.",
                            scenario_.pes[i].name, device.name));
        }
    }
    for (std::string& notice : assumptions_.notices("; 'run' on each blob says which."))
        notices.push_back(std::move(notice));
}

}  // namespace vpu
