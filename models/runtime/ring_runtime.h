#pragma once

#include "models/dma/link_agent.h"
#include "models/runtime/feeder.h"
#include "models/runtime/runtime.h"

namespace vpu {

/// Runtime management, on 3720 and in older blobs for 4000: the firmware does everything. It reprograms each
/// consumed barrier, has the feeder copy descriptors into ring slots that are clean, and hands out fed tasks
/// once their barriers are programmed.
class RingRuntime : public Runtime {
public:
    sc_core::sc_port<DmaIf> engine{"engine"};  ///< for the feeder
    sc_core::sc_port<RingReaderIf, 0> agents{"agents"};

    RingRuntime(const sc_core::sc_module_name& name, const RuntimeParameters& parameters, Context& context);

    void describe_wait(std::vector<std::string>& lines) const override;

private:
    /// Progress through a list, as counts of its tasks: clean <= released <= fed <= requested.
    struct Progress {
        const FeedList& list;
        std::size_t clean = 0, released = 0, fed = 0, requested = 0;
        std::vector<std::size_t>
            cleaned_by;  ///< DMA lists: per virtual barrier, the tasks that it proves done
    };

    void begin() override;
    void on_consumed(std::uint32_t virtual_barrier) override;
    bool advance() override;
    [[nodiscard]] bool has_enqueued_all() const override;

    void program_in_order(std::uint32_t virtual_barrier);
    void on_ran_dry(Engine agent, const Release& cause);
    [[nodiscard]] static std::size_t feedable(const Progress& progress);
    bool feed(Progress& progress);
    bool release(Progress& progress);
    WorkFifo& fifo_for(const FeedList& list, std::size_t index);

    Feeder feeder_;
    std::vector<Progress> lists_;
    std::size_t turn_ = 0;
    std::vector<bool> programmed_, is_consumed_;
    std::uint32_t horizon_ = 0;  ///< every virtual barrier below this is programmed
};

}  // namespace vpu
