#pragma once

#include "sim/compiler/tiles/plan.h"
#include "sim/compiler/tiles/transfers.h"

namespace vpu::compiler {

/// A program as it grows: its stages, its constants, and the homes of its tensors.
class ProgramBuilder {
public:
    ProgramBuilder(const Target& target, const Plan& plan);

    /// In CMX or DDR. A constant or a spilled tensor gets its place when it is first asked for.
    const Storage& storage(TensorId id);
    Place add_constant(Bytes bytes);
    StoredWeights add_weights(Bytes bytes, bool may_compress);
    /// These channels of an operator's weights, swizzled for that address. Empty until the caller adds them.
    StoredWeights& stored_weights(const DpuOperator& dpu, int first_channel, int channels,
                                  std::uint32_t phase) {
        return stored_weights_[{dpu.weights.data(), first_channel, channels, phase}];
    }

    Transfers& transfers() { return transfers_; }
    /// Makes a stage of the copies that `transfers` has collected.
    void end_transfers(const Instruction& owner) { add_stage(owner, transfers_.take()); }
    void add_stage(const Instruction& owner, std::vector<Task> tasks);
    [[nodiscard]] int stages() const { return stages_; }

    void fill_with_real_zeros(const Instruction& owner, TensorId id);

    Program finish() { return std::move(program_); }

private:
    Place place_in_ddr(TensorId id);

    const Target& target_;
    const Plan& plan_;
    Program program_;
    Transfers transfers_;
    std::vector<Storage> storages_;
    std::map<std::tuple<const std::uint8_t*, int, int, std::uint32_t>, StoredWeights> stored_weights_;
    int stages_ = 0;
};

}  // namespace vpu::compiler
