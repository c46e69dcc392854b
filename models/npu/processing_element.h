#pragma once

#include <deque>
#include <memory>

#include "models/dma/link_agent.h"
#include "models/host/device.h"
#include "models/npu/tile.h"
#include "models/runtime/runtime.h"

namespace vpu {

/// A group of tiles that runs one inference at a time, with its own CMX addresses, barriers, FIFOs, link
/// agents and runtime. It shares the DMA engines and DDR with the other groups.
class ProcessingElement : public Block, public Device {
public:
    struct Shared {
        DdrPort& ddr;
        std::deque<DmaEngine>& dma_engines;
        Processor& firmware_processor;
        const Governor& governor;
        Sink& sink;
        Jitter& jitter;
        Datapath* datapath = nullptr;
    };

    ProcessingElement(const sc_core::sc_module_name& name, const NpuParameters& parameters, int first_tile,
                      int tiles, const Shared& shared);

    void infer(const Program& program, InferenceEvent& inference) override;

    /// Why the present inference does not go on, a line per blocked engine. Empty if none is running.
    [[nodiscard]] std::vector<std::string> describe_stall() const;

    [[nodiscard]] const std::vector<Engine>& engines() const { return engines_; }
    [[nodiscard]] Management management() const { return runtime_->management(); }

private:
    int first_tile_;
    bool is_running_ = false;
    bool is_cold_ = true;
    std::vector<Engine> engines_;

    Journal journal_;
    Cmx cmx_;
    Barriers barriers_;
    WorkFifos fifos_;
    Fabric fabric_;
    std::deque<LinkAgent> link_agents_;
    std::deque<Tile> tiles_;
    std::unique_ptr<Runtime> ring_runtime_, managed_runtime_;
    Runtime* runtime_ = nullptr;  ///< the one that the latest program asked for
};

}  // namespace vpu
