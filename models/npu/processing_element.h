#pragma once

#include "models/host/device.h"
#include "models/npu/tile.h"
#include "models/runtime/managed_runtime.h"
#include "models/runtime/ring_runtime.h"

namespace vpu {

/// A group of tiles that runs one inference at a time, with its own CMX addresses, barriers, FIFOs, link
/// agents and runtime. It shares the DMA engines and DDR with the other groups.
class ProcessingElement : public Block, public Device {
public:
    /// What the chip's groups share that is no hardware.
    struct Common {
        const Governor& governor;
        Sink& sink;
        Jitter& jitter;
        Datapath* datapath;
        const BlockFactory& make;
    };

    sc_core::sc_port<DdrPort> ddr{"ddr"};
    sc_core::sc_vector<sc_core::sc_port<DmaIf>> dma_engines{"dma_engine", dma_ports};
    sc_core::sc_port<Processor> processor{"processor"};

    ProcessingElement(const sc_core::sc_module_name& name, const NpuParameters& parameters, int first_tile,
                      int tiles, const Common& common);

    void infer(const Program& program, InferenceEvent& inference) override;

    /// For how long the present inference has had no task running; 0 if there is no inference.
    [[nodiscard]] Picoseconds quiet_time() const { return is_running_ ? journal_.quiet_time() : 0; }

    /// Why the present inference does not go on, a line per blocked engine. Empty if none is running.
    [[nodiscard]] std::vector<std::string> describe_stall() const;

    [[nodiscard]] const std::vector<Engine>& engines() const { return engines_; }
    [[nodiscard]] Management management() const { return runtime_->management(); }

private:
    void bind_blocks();

    int first_tile_;
    bool is_running_ = false;
    bool is_cold_ = true;
    std::vector<Engine> engines_;

    Journal journal_;
    Context context_;
    AddressSpace address_space_{"address_space"};
    std::unique_ptr<CmxIf> cmx_;
    std::unique_ptr<Barriers> barriers_;
    WorkFifos fifos_;
    sc_core::sc_vector<LinkAgent> link_agents_{"link_agent"};
    sc_core::sc_vector<Tile> tiles_{"tile"};
    RingRuntime ring_runtime_;
    ManagedRuntime managed_runtime_;
    Runtime* runtime_ = &managed_runtime_;  ///< the one that the latest program asked for
};

}  // namespace vpu
