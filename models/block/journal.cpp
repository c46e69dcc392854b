#include "models/block/journal.h"

#include <algorithm>
#include <array>

#include "models/support/error.h"
#include "models/support/limits.h"

namespace vpu {
namespace {

const char* block_of(const TaskEvent& task) {
    static constexpr std::array names{"dma", "dpu", "shave", "firmware"};
    return names.at(static_cast<std::size_t>(task.engine.kind));
}

}  // namespace

void Journal::begin_inference(std::uint32_t inference) {
    inference_ = inference;
    last_id_ = no_task;
    visited_.clear();
    transfers_ = accesses_ = 0;
    last_end_ = {};
}

void Journal::visit(const TaskEvent& task) { visited_.add(task.origin); }

void Journal::admit_transfer(std::uint64_t accesses) {
    accesses_ += accesses;
    const std::uint64_t allowed = limits::dma_accesses + ++transfers_ * limits::dma_accesses_per_transfer;
    if (accesses_ > allowed) {
        refuse("it takes the inference to {} memory accesses, past the limit of {} for {} transfers",
               accesses_, allowed, transfers_);
    }
}

void Journal::start(TaskEvent& task) {
    if (last_id_ == limits::tasks) refuse("an inference runs past the limit of {} tasks", limits::tasks);
    task.inference = inference_;
    task.id = ++last_id_;
    task.start = now();
    task.slowdown = static_cast<float>(governor_.slowdown());
    VPU_LOG(block_of(task), SC_DEBUG, "task {} starts: {}", task.id, describe(task));
    ++unfinished_;
    ++running_;
}

void Journal::end(TaskEvent& task, Picoseconds& previous_end) {
    quiet_since_ = task.end = now();
    --running_;
    task.busy = task.end - std::max(task.start, previous_end);
    previous_end = task.end;
    if (task.engine.kind != EngineKind::firmware) last_end_.keep_later(released_by(task, Wait::engine));
    VPU_LOG(block_of(task), SC_FULL, "task {} ends after {:.6f} us: {}", task.id,
            to_us(task.end - task.start), describe(task));
    sink_.record(task);
    finish_one();
}

void Journal::finish_one() {
    if (--unfinished_ == 0) became_idle_.notify();
}

}  // namespace vpu
