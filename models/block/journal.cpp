#include "models/block/journal.h"

#include <algorithm>

namespace vpu {

void Journal::begin_inference(std::uint32_t inference) {
    inference_ = inference;
    last_id_ = no_task;
    visited_.clear();
    last_end_ = {};
}

void Journal::visit(const TaskEvent& task) { visited_.add(task.origin); }

void Journal::start(TaskEvent& task) {
    task.inference = inference_;
    task.id = ++last_id_;
    task.start = now();
    ++unfinished_;
}

void Journal::end(TaskEvent& task, Picoseconds& previous_end) {
    task.end = now();
    task.busy = task.end - std::max(task.start, previous_end);
    previous_end = task.end;
    if (task.engine.kind != EngineKind::firmware) last_end_.keep_later(released_by(task, Wait::engine));
    sink_.record(task);
    finish_one();
}

void Journal::finish_one() {
    if (--unfinished_ == 0) became_idle_.notify();
}

}  // namespace vpu
