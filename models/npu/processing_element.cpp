#include "models/npu/processing_element.h"

#include "models/isa/traits.h"
#include "models/npu/chip_numbers.h"

namespace vpu {

ProcessingElement::ProcessingElement(const sc_core::sc_module_name& name, const NpuParameters& parameters,
                                     int first_tile, int tiles, const Common& common)
    : Block(name),
      first_tile_(first_tile),
      journal_(common.sink, common.jitter, common.governor),
      context_{static_cast<Platform>(parameters.platform), journal_, common.datapath},
      cmx_(common.make.cmx("cmx", parameters, tiles, common.governor)),
      barriers_(common.make.barriers("barriers", parameters, tiles, journal_)),
      fifos_("fifos", parameters.fifo, tiles, journal_),
      ring_runtime_("ring_runtime", parameters.runtime, context_),
      managed_runtime_("managed_runtime", parameters.runtime, context_) {
    context_.chip_numbers = [&parameters] { return chip_numbers(parameters); };
    const Traits& generation = traits(context_.platform);
    const int lanes = generation.has_dma_lanes ? dma_lanes : 1;
    link_agents_.init(static_cast<std::size_t>(dma_ports) * lanes, [&](const char* /*name*/, int agent) {
        const Engine id = engines_.emplace_back(make_engine(EngineKind::dma, agent / lanes, agent % lanes));
        return new LinkAgent(identifier(id).c_str(), id, parameters.dma, context_);
    });
    tiles_.init(tiles, [&](const char* tile_name, int tile) {
        engines_.push_back(make_engine(EngineKind::dpu, tile));
        for (int core = 0; core < shaves_per_tile; ++core)
            engines_.push_back(make_engine(EngineKind::shave, tile, core));
        if (generation.has_shave_nn) engines_.push_back(make_engine(EngineKind::firmware, tile, 2));
        return new Tile(tile_name, tile, parameters, context_, common.make);
    });
    engines_.push_back(make_engine(EngineKind::firmware));
    std::ranges::sort(engines_);
    bind_blocks();
}

void ProcessingElement::bind_blocks() {
    const auto join = [&](Fabric& fabric) { fabric.bind(address_space_, *cmx_, *barriers_, fifos_); };
    address_space_.port.bind(ddr);

    const int first_port = traits(context_.platform).has_dma_port_per_tile ? first_tile_ : 0;
    for (LinkAgent& agent : link_agents_) {
        join(agent.fabric);
        agent.input.bind(fifos_.output_for(agent.id()));
        agent.engine.bind(dma_engines[(first_port + agent.id().unit) % dma_ports]);
        ring_runtime_.agents.bind(agent);
    }
    for (int tile = 0; tile < std::ssize(tiles_); ++tile) {
        join(tiles_[tile].fabric);
        tiles_[tile].dpu_input.bind(fifos_.output_for(make_engine(EngineKind::dpu, tile)));
        for (int core = 0; core < shaves_per_tile; ++core)
            tiles_[tile].shave_inputs[core].bind(
                fifos_.output_for(make_engine(EngineKind::shave, tile, core)));
    }
    ring_runtime_.engine.bind(dma_engines[first_tile_ % dma_ports]);
    for (Runtime* runtime : std::array<Runtime*, 2>{&ring_runtime_, &managed_runtime_}) {
        join(runtime->fabric);
        runtime->processor.bind(processor);
    }
}

void ProcessingElement::infer(const Program& program, InferenceEvent& inference) {
    journal_.begin_inference(inference.inference);
    inference.first_tile = first_tile_;
    inference.cold = std::exchange(is_cold_, false);
    inference.device_start = now();

    is_running_ = true;
    address_space_.switch_to(program.space);
    context_.tiles = program.tiles > 0 ? program.tiles : static_cast<int>(tiles_.size());
    MappedInference mapped =
        read_inference(context_.platform, program.entry, context_.tiles, address_space_.reader());
    context_.has_rings = mapped.management == Management::runtime;
    runtime_ = context_.has_rings ? static_cast<Runtime*>(&ring_runtime_) : &managed_runtime_;
    const Engine feeder = make_engine(EngineKind::firmware, 0, 1);
    if (context_.has_rings && !std::ranges::binary_search(engines_, feeder))
        engines_.insert(std::ranges::upper_bound(engines_, feeder), feeder);
    runtime_->run(std::move(mapped));
    if (const auto left = barriers_->describe_unconsumed(); !left.empty()) {
        throw ScheduleFault("the inference ends with counts that no task uses in " + left.front());
    }
    is_running_ = false;

    inference.device_end = journal_.last_end().time;
    inference.last_task = journal_.last_end().by;
}

std::vector<std::string> ProcessingElement::describe_stall() const {
    std::vector<std::string> lines;
    if (!is_running_) return lines;
    barriers_->describe_waits(lines);
    for (const LinkAgent& agent : link_agents_) agent.describe_wait(lines);
    runtime_->describe_wait(lines);
    if (lines.empty()) lines = barriers_->describe_unfinished();
    if (lines.empty())
        lines.emplace_back("every list has ended, and no task has signalled the final barrier");
    return lines;
}

}  // namespace vpu
