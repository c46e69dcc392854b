#pragma once

#include <memory>

#include "models/dma/dma_engine.h"
#include "models/dpu/dpu.h"
#include "models/npu/npu_parameters.h"
#include "models/shave/shave.h"

namespace vpu {

/// Makes the blocks that the NPU then owns and binds. Override a method to have a block of your own there.
struct BlockFactory {
    virtual ~BlockFactory() = default;

    [[nodiscard]] virtual std::unique_ptr<ListEngine> dpu(const char* name, const NpuParameters& chip,
                                                          Engine id, Context& context) const {
        return std::make_unique<Dpu>(
            name, id, Dpu::Parameters{chip.dpu, chip.ppe, chip.dispatch, chip.assumed_density}, context);
    }
    [[nodiscard]] virtual std::unique_ptr<ListEngine> shave(const char* name, const NpuParameters& chip,
                                                            Engine id, Context& context) const {
        return std::make_unique<Shave>(name, id, chip.shave, context);
    }
    [[nodiscard]] virtual std::unique_ptr<CmxIf> cmx(const char* name, const NpuParameters& chip, int tiles,
                                                     const Governor& governor) const {
        return std::make_unique<Cmx>(name, chip.cmx, chip.fabric_mhz, governor,
                                     static_cast<Platform>(chip.platform), tiles);
    }
    [[nodiscard]] virtual std::unique_ptr<Barriers> barriers(const char* name, const NpuParameters& chip,
                                                             int tiles, Journal& journal) const {
        return std::make_unique<Barriers>(name, chip.barrier, tiles, journal);
    }
    [[nodiscard]] virtual std::unique_ptr<DmaEngine> dma_engine(const char* name,
                                                                const NpuParameters& chip) const {
        return std::make_unique<DmaEngine>(name, chip.dma, chip.fabric_mhz);
    }
};

}  // namespace vpu
