#pragma once

#include <deque>
#include <optional>

#include "models/dpu/dpu.h"
#include "models/dpu/shave_nn.h"
#include "models/npu/npu_parameters.h"
#include "models/shave/shave.h"

namespace vpu {

/// A DPU and two SHAVEs.
class Tile : public Block {
public:
    Tile(const sc_core::sc_module_name& name, int tile, const NpuParameters& parameters,
         const Fabric& fabric);

private:
    std::optional<ShaveNn> shave_nn_;
    std::optional<Dpu> dpu_;
    std::deque<Shave> shaves_;
};

}  // namespace vpu
