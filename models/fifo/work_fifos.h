#pragma once

#include <map>
#include <optional>

#include "models/fifo/fifo_parameters.h"
#include "models/fifo/work_fifo.h"

namespace vpu {

constexpr int dma_ports = 2;
constexpr int dma_lanes = 2;

/// The work FIFOs of a group of tiles, by the engine that reads them.
class WorkFifos : public Block, public virtual sc_core::sc_interface {
public:
    WorkFifos(const sc_core::sc_module_name& name, const FifoParameters& parameters, int tiles,
              Journal& journal);

    /// Refuses an engine that these tiles do not have.
    WorkFifo& at(EngineKind kind, int unit, int lane = 0);

    /// What that engine's port is bound to.
    WorkIf& output_for(Engine reader);

    /// Under full workload management each SHAVE has a FIFO; otherwise a tile's two share the first.
    void reset(bool fifo_per_shave);

    /// At the first reset, and at each that changes which FIFO a SHAVE reads.
    [[nodiscard]] const sc_core::sc_event& assigned() const { return assigned_; }

private:
    struct ShaveOutput : WorkIf {
        ShaveOutput(WorkFifos& all, Engine id) : fifos(all), reader(id) {}
        Entry pop(const Release& reader_free) override;

        WorkFifos& fifos;
        Engine reader;
    };

    std::map<Engine, WorkFifo> fifos_;
    std::deque<ShaveOutput> shave_outputs_;
    std::optional<bool> fifo_per_shave_;
    sc_core::sc_event assigned_;
};

}  // namespace vpu
