#include "models/fifo/work_fifos.h"

#include "models/support/error.h"

namespace vpu {

WorkFifos::WorkFifos(const sc_core::sc_module_name& name, const FifoParameters& parameters, int tiles,
                     Journal& journal)
    : Block(name) {
    const auto add = [&](EngineKind kind, int unit, int lane, int depth) {
        const Engine reader = make_engine(kind, unit, lane);
        fifos_.try_emplace(reader, identifier(reader).c_str(), reader, depth, journal);
    };
    for (int port = 0; port < dma_ports; ++port) {
        for (int lane = 0; lane < dma_lanes; ++lane) add(EngineKind::dma, port, lane, parameters.dma_depth);
    }
    for (int tile = 0; tile < tiles; ++tile) {
        add(EngineKind::dpu, tile, 0, parameters.dpu_depth);
        for (int core = 0; core < shaves_per_tile; ++core)
            add(EngineKind::shave, tile, core, parameters.shave_depth);
    }
}

WorkFifo& WorkFifos::at(EngineKind kind, int unit, int lane) {
    const auto found = fifos_.find(make_engine(kind, unit, lane));
    if (found == fifos_.end())
        refuse("work is enqueued for {}, which the blob's tiles do not have",
               vpu::name(make_engine(kind, unit, lane)));
    return found->second;
}

WorkIf& WorkFifos::output_for(Engine reader) {
    if (reader.kind == EngineKind::shave) return shave_outputs_.emplace_back(*this, reader);
    return fifos_.at(reader);
}

WorkIf::Entry WorkFifos::ShaveOutput::pop(const Release& reader_free) {
    for (;;) {
        const int lane = fifos.fifo_per_shave_.value_or(false) ? reader.lane : 0;
        WorkFifo& fifo = fifos.at(EngineKind::shave, reader.unit, lane);
        // Of two idle cores the first is served first, so that each inference finds its kernels where the one
        // before left them cached.
        if (lane != reader.lane && !fifo.is_empty()) sc_core::wait(sc_core::SC_ZERO_TIME);
        if (!fifo.is_empty()) return fifo.pop(reader_free);
        sc_core::wait(fifo.pushed() | fifos.assigned_);
    }
}

void WorkFifos::reset(bool fifo_per_shave) {
    for (auto& [reader, fifo] : fifos_) fifo.reset();
    if (fifo_per_shave_ != fifo_per_shave) assigned_.notify();
    fifo_per_shave_ = fifo_per_shave;
}

}  // namespace vpu
