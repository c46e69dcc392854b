#pragma once

#include <vector>

#include "models/host/job_scheduler.h"
#include "models/npu/processing_element.h"

namespace vpu {

/// The chip:
///
///     job scheduler -> processing elements -> DMA engines -> DDR port -> (socket)
///                        runtime, barriers, work FIFOs, link agents, CMX,
///                        tiles: DPU with PPE, two SHAVEs
class Npu : public Block {
public:
    /// `tiles_per_element` divides the tiles into groups that run side by side. `make` is used only here.
    Npu(const sc_core::sc_module_name& name, const NpuParameters& parameters,
        const std::vector<int>& tiles_per_element, Sink& sink, Jitter jitter = {},
        Datapath* datapath = nullptr, const BlockFactory& make = {});

    /// Bind this to a memory that grants direct access.
    tlm::tlm_initiator_socket<>& ddr_socket() { return ddr_port_.socket; }

    JobScheduler& job_scheduler() { return job_scheduler_; }
    [[nodiscard]] const sc_core::sc_vector<DmaEngine>& dma_engines() const { return dma_engines_; }
    [[nodiscard]] const sc_core::sc_vector<ProcessingElement>& elements() const { return elements_; }

private:
    Jitter jitter_;
    JobScheduler job_scheduler_;
    sc_core::sc_vector<ProcessingElement> elements_{"pe"};
    sc_core::sc_vector<DmaEngine> dma_engines_{"dma_engine"};
    DdrPort ddr_port_{"ddr_port"};
};

}  // namespace vpu
