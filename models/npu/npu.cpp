#include "models/npu/npu.h"

#include <fmt/core.h>

namespace vpu {

Npu::Npu(const sc_core::sc_module_name& name, const NpuParameters& parameters,
         const std::vector<int>& tiles_per_element, Sink& sink, Jitter jitter, Datapath* datapath)
    : Block(name),
      jitter_(jitter),
      ddr_port_("ddr_port"),
      job_scheduler_("job_scheduler", parameters.host.job_scheduler, parameters.power) {
    for (int port = 0; port < dma_ports; ++port) {
        dma_engines_.emplace_back(fmt::format("dma_engine_{}", port).c_str(), parameters.dma,
                                  parameters.fabric_mhz);
    }
    const ProcessingElement::Shared shared{
        ddr_port_, dma_engines_, job_scheduler_.processor(), job_scheduler_.governor(), sink,
        jitter_,   datapath};
    int first_tile = 0;
    for (const int tiles : tiles_per_element) {
        job_scheduler_.add(elements_.emplace_back(fmt::format("pe_{}", elements_.size()).c_str(), parameters,
                                                  first_tile, tiles, shared));
        first_tile += tiles;
    }
}

}  // namespace vpu
