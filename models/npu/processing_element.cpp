#include "models/npu/processing_element.h"

#include <fmt/core.h>

#include "models/isa/traits.h"
#include "models/runtime/managed_runtime.h"
#include "models/runtime/ring_runtime.h"

namespace vpu {

ProcessingElement::ProcessingElement(const sc_core::sc_module_name& name, const NpuParameters& parameters,
                                     int first_tile, int tiles, const Shared& shared)
    : Block(name),
      first_tile_(first_tile),
      journal_(shared.sink, shared.jitter, shared.governor),
      cmx_("cmx", parameters.cmx, parameters.fabric_mhz, shared.governor,
           static_cast<Platform>(parameters.platform), tiles),
      barriers_("barriers", parameters.barrier, tiles, journal_),
      fifos_("fifos", parameters.fifo, tiles, journal_),
      fabric_{static_cast<Platform>(parameters.platform),
              shared.ddr,
              cmx_,
              barriers_,
              fifos_,
              journal_,
              shared.datapath} {
    const Traits& generation = traits(fabric_.platform);
    for (int port = 0; port < dma_ports; ++port) {
        DmaEngine& engine =
            shared.dma_engines[(port + (generation.has_dma_port_per_tile ? first_tile : 0)) % dma_ports];
        for (int lane = 0; lane < (generation.has_dma_lanes ? dma_lanes : 1); ++lane) {
            const Engine id = engines_.emplace_back(make_engine(EngineKind::dma, port, lane));
            link_agents_.emplace_back(identifier(id).c_str(), id, parameters.dma, engine, fabric_);
        }
    }
    for (int tile = 0; tile < tiles; ++tile) {
        tiles_.emplace_back(fmt::format("tile_{}", tile).c_str(), tile, parameters, fabric_);
        engines_.push_back(make_engine(EngineKind::dpu, tile));
        for (int core = 0; core < shaves_per_tile; ++core)
            engines_.push_back(make_engine(EngineKind::shave, tile, core));
        if (generation.has_shave_nn) engines_.push_back(make_engine(EngineKind::firmware, tile, 2));
    }

    engines_.push_back(make_engine(EngineKind::firmware));
    ring_runtime_ = std::make_unique<RingRuntime>("ring_runtime", parameters.runtime, fabric_,
                                                  shared.dma_engines[first_tile % dma_ports], link_agents_);
    managed_runtime_ = std::make_unique<ManagedRuntime>("managed_runtime", parameters.runtime, fabric_);
    ring_runtime_->share(shared.firmware_processor);
    managed_runtime_->share(shared.firmware_processor);
    runtime_ = managed_runtime_.get();
    std::ranges::sort(engines_);
}

void ProcessingElement::infer(const Program& program, InferenceEvent& inference) {
    journal_.begin_inference(inference.inference);
    inference.first_tile = first_tile_;
    inference.cold = std::exchange(is_cold_, false);
    inference.device_start = now();

    is_running_ = true;
    fabric_.ddr.switch_to(program.space);
    fabric_.tiles = program.tiles > 0 ? program.tiles : static_cast<int>(tiles_.size());
    MappedInference mapped =
        read_inference(fabric_.platform, program.entry, fabric_.tiles, fabric_.ddr.reader());
    fabric_.has_rings = mapped.management == Management::runtime;
    runtime_ = (fabric_.has_rings ? ring_runtime_ : managed_runtime_).get();
    const Engine feeder = make_engine(EngineKind::firmware, 0, 1);
    if (fabric_.has_rings && !std::ranges::binary_search(engines_, feeder))
        engines_.insert(std::ranges::upper_bound(engines_, feeder), feeder);
    runtime_->run(std::move(mapped));
    if (const auto left = barriers_.describe_unconsumed(); !left.empty()) {
        throw ScheduleFault("the inference ends with counts that no task uses in " + left.front());
    }
    is_running_ = false;

    inference.device_end = journal_.last_end().time;
    inference.last_task = journal_.last_end().by;
}

std::vector<std::string> ProcessingElement::describe_stall() const {
    std::vector<std::string> lines;
    if (!is_running_) return lines;
    barriers_.describe_waits(lines);
    for (const LinkAgent& agent : link_agents_) agent.describe_wait(lines);
    runtime_->describe_wait(lines);
    if (lines.empty()) lines = barriers_.describe_unfinished();
    if (lines.empty())
        lines.emplace_back("every list has ended, and no task has signalled the final barrier");
    return lines;
}

}  // namespace vpu
