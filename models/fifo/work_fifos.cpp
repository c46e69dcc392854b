#include "models/fifo/work_fifos.h"

#include "models/support/error.h"

namespace vpu {

WorkFifos::WorkFifos(const sc_core::sc_module_name& name, const FifoParameters& parameters, int tiles,
                     Journal& journal)
    : Block(name) {
    for (int port = 0; port < dma_ports; ++port) {
        for (int lane = 0; lane < dma_lanes; ++lane)
            add(EngineKind::dma, port, lane, parameters.dma_depth, journal);
    }
    for (int tile = 0; tile < tiles; ++tile) {
        add(EngineKind::dpu, tile, 0, parameters.dpu_depth, journal);
        for (int core = 0; core < shaves_per_tile; ++core)
            add(EngineKind::shave, tile, core, parameters.shave_depth, journal);
    }
}

void WorkFifos::add(EngineKind kind, int unit, int lane, int depth, Journal& journal) {
    const Engine reader = make_engine(kind, unit, lane);
    fifos_.try_emplace(reader, identifier(reader).c_str(), reader, depth, journal);
}

WorkFifo& WorkFifos::at(EngineKind kind, int unit, int lane) {
    const auto found = fifos_.find(make_engine(kind, unit, lane));
    if (found == fifos_.end())
        refuse("work is enqueued for {}, which the blob's tiles do not have",
               vpu::name(make_engine(kind, unit, lane)));
    return found->second;
}

void WorkFifos::reset(bool fifo_per_shave) {
    for (auto& [reader, fifo] : fifos_) fifo.reset();
    if (fifo_per_shave_ != fifo_per_shave) assigned_.notify();
    fifo_per_shave_ = fifo_per_shave;
}

}  // namespace vpu
