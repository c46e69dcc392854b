#include "models/npu/npu.h"

namespace vpu {

Npu::Npu(const sc_core::sc_module_name& name, const NpuParameters& parameters,
         const std::vector<int>& tiles_per_element, Sink& sink, Jitter jitter, Datapath* datapath,
         const BlockFactory& make)
    : Block(name),
      jitter_(jitter),
      job_scheduler_("job_scheduler", parameters.host.job_scheduler, parameters.power) {
    dma_engines_.init(dma_ports, [&](const char* engine, std::size_t /*port*/) {
        return make.dma_engine(engine, parameters).release();
    });
    const ProcessingElement::Common common{job_scheduler_.governor(), sink, jitter_, datapath, make};
    int next_tile = 0;
    elements_.init(tiles_per_element.size(), [&](const char* element, std::size_t number) {
        const int tiles = tiles_per_element[number], first_tile = std::exchange(next_tile, next_tile + tiles);
        return new ProcessingElement(element, parameters, first_tile, tiles, common);
    });

    for (ProcessingElement& element : elements_) {
        job_scheduler_.add(element);
        element.processor.bind(job_scheduler_.processor());
        element.dma_engines.bind(dma_engines_);
        element.ddr.bind(ddr_port_);
    }
}

}  // namespace vpu
