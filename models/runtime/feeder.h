#pragma once

#include <deque>
#include <functional>

#include "models/dma/dma_engine.h"
#include "models/isa/rings.h"

namespace vpu {

/// The link agent that the runtime keeps for copying descriptors from DDR into their rings. It competes
/// with the schedule's own transfers for the engine.
class Feeder : public Block {
public:
    /// Descriptors `first` up to `end` of an array, each for slot `index mod slots`.
    struct Copy {
        const DescriptorArray* array = nullptr;
        Ring ring;
        std::size_t first = 0, end = 0;
    };

    struct Job {
        std::array<Copy, 2> copies;  ///< parents, then tasks
        Release submitted;
        std::function<void(const Release&)> on_done;
    };

    sc_core::sc_port<DmaIf> engine{"engine"};

    Feeder(const sc_core::sc_module_name& name, Fabric& fabric);

    void submit(Job job);

private:
    void serve_jobs();
    void copy(const Copy& copy);

    Fabric& fabric_;
    std::deque<Job> jobs_;
    sc_core::sc_event submitted_;
};

}  // namespace vpu
