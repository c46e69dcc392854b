#pragma once

#include <functional>
#include <unordered_map>

#include "models/codec/codec.h"
#include "models/dpu_values/dpu_values.h"
#include "models/fabric/datapath.h"
#include "models/npu/npu_parameters.h"
#include "sim/input/blob/blob.h"
#include "sim/input/schedule.h"
#include "sim/input/tensor.h"

namespace vpu {

/// The datapath of a run with tensors. It computes the tasks of the first inference as the engines start
/// them. Its DDR and CMX are its own, so no value can reach the timing except through densities and sizes.
class Computation : public Datapath {
public:
    struct Step {
        TaskEvent task;
        ValueCounts counts;        ///< over all the items
        DpuArithmetic arithmetic;  ///< of a DPU's task
    };

    /// Called after each task.
    using Observer = std::function<void(const TaskEvent& task)>;

    Computation(const Blob& blob, std::optional<WeightCodec> decompressor, ThreadPool& pool,
                Observer observer);

    /// Clears the memories and fills the input buffers with an item. Items run through the batch, and then
    /// through stacked samples.
    void load(const std::vector<const Tensor*>& inputs, std::int64_t item);

    /// The first item adds the model's outputs to the list, at their real shapes.
    void read_outputs(std::int64_t item, std::vector<Tensor>& outputs) const;

    void execute(const TaskEvent& task) override;
    [[nodiscard]] std::optional<double> input_density(const TaskEvent& task) const override;
    [[nodiscard]] const ShaveCall* sized_call(const TaskEvent& task) const override;

    /// Takes the tasks without a simulation, for `repeat` to compute. Refuses what cannot be computed.
    void plan(const NpuParameters& chip);

    /// Computes the tasks again, in the same order, on what has been loaded since.
    void repeat();

    /// The same, and finds the densities and sizes that a simulation then asks for.
    void repeat_for_timing();

    /// The same, without counting, and with an observer that may read what each task has written.
    void inspect(const Observer& observer);

    [[nodiscard]] const Memories& memories() const { return memories_; }
    [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }
    [[nodiscard]] bool measured_density() const { return !densities_.empty(); }

private:
    void place_memories();
    void clear_memories();
    [[nodiscard]] BlobTensor sized_output(std::size_t index) const;

    /// Every core gets the whole of a call that moves its own data, and once is enough to compute it.
    bool repeats_shared_call(const TaskEvent& task);

    /// Refuses a descriptor with fields that are not modelled.
    [[nodiscard]] Step checked_step(const TaskEvent& task) const;
    ValueCounts compute(const Step& step);
    ValueCounts compute_for_timing(const Step& step);

    const Blob& blob_;
    std::optional<WeightCodec> decompressor_;
    Observer observer_;
    DdrImage ddr_;
    std::vector<bool> written_regions_;  ///< of the DDR, since it was last cleared
    std::vector<std::unique_ptr<std::uint8_t, decltype(&std::free)>> cmx_;  ///< by tile
    Memories memories_;
    ThreadPool& pool_;
    DpuValues dpu_;
    std::vector<Step> steps_;
    const ShaveCall* last_shared_call_ = nullptr;         ///< if the last task was one
    std::unordered_map<Address, double> densities_;       ///< by the variant's origin
    std::unordered_map<Address, ShaveCall> sized_calls_;  ///< by the invocation's origin
};

/// Names all the kernels that are missing, so that nobody has to find them one run at a time.
void require_kernels(const Schedule& schedule);

/// Whether the task writes tensors or weights, as opposed to descriptors and registers.
bool carries_values(const TaskEvent& task);

}  // namespace vpu
