#pragma once

#include <map>
#include <optional>

#include "models/fifo/fifo_parameters.h"
#include "models/fifo/work_fifo.h"

namespace vpu {

constexpr int dma_ports = 2;
constexpr int dma_lanes = 2;

/// The work FIFOs of a group of tiles, by the engine that reads them.
class WorkFifos : public Block {
public:
    WorkFifos(const sc_core::sc_module_name& name, const FifoParameters& parameters, int tiles,
              Journal& journal);

    /// Refuses an engine that these tiles do not have.
    WorkFifo& at(EngineKind kind, int unit, int lane = 0);

    /// Under full workload management each SHAVE has a FIFO; otherwise a tile's two share the first.
    void reset(bool fifo_per_shave);
    [[nodiscard]] bool has_fifo_per_shave() const { return fifo_per_shave_.value_or(false); }

    /// At the first reset, and at each that changes which FIFO a SHAVE reads.
    [[nodiscard]] const sc_core::sc_event& assigned() const { return assigned_; }

private:
    void add(EngineKind kind, int unit, int lane, int depth, Journal& journal);

    std::map<Engine, WorkFifo> fifos_;
    std::optional<bool> fifo_per_shave_;
    sc_core::sc_event assigned_;
};

}  // namespace vpu
