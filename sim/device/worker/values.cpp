#include "sim/device/worker/values.h"

#include "sim/device/worker/model.h"
#include "sim/io/naming.h"

namespace vpu::device {

Values::Resident::Resident(Blob loaded, const NpuParameters& chip, ThreadPool& pool)
    : blob(std::move(loaded)),
      computation(blob, codec_named(chip.dma.decompressor), pool, [](const TaskEvent&) {}) {
    try {
        computation.plan(chip);
    } catch (const BadInput& error) {
        refuse("{}; exec --timing-only needs no values", error.what());
    }
    computation.load({}, 0);  // only once, since the chip clears no memory between inferences
}

void Values::follow(const Question& question) {
    if (const auto* load = std::get_if<Load>(&question.what))
        residents_.try_emplace(question.ticket, open_blob(memory_.map(load->blob)), chip_, pool_);
    if (const auto* job = std::get_if<Infer>(&question.what)) infer(*job);
    if (const auto* unload = std::get_if<Unload>(&question.what)) residents_.erase(unload->graph);
}

void Values::infer(const Infer& job) {
    Resident& resident = residents_.at(job.graph);
    const Memories& memories = resident.computation.memories();
    auto region = job.arguments.begin();
    for (const BlobTensor& input : resident.blob.inputs)
        memory_.read(*region++, memories.write_ddr(input.address, input.bytes));
    naming(resident.blob.path, [&] { resident.computation.repeat(); });
    for (const BlobTensor& output : resident.blob.outputs)
        memory_.write(*region++, memories.read_ddr(output.address, output.bytes));
}

}  // namespace vpu::device
