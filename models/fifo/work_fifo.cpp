#include "models/fifo/work_fifo.h"

namespace vpu {

void WorkFifo::push(Address pointer, const TaskEvent& writer) {
    while (is_full()) wait(popped_);
    entries_.push_back({pointer, released_by(writer, Wait::enqueue)});
    journal_.open_list();
    record_level();
    pushed_.notify();
}

WorkFifo::Entry WorkFifo::pop(const Release& reader_free) {
    while (entries_.empty()) wait(pushed_);
    if (is_full()) {
        room_made_ = reader_free;
        popped_.notify();
    }
    const Entry entry = entries_.front();
    entries_.pop_front();
    record_level();
    return entry;
}

}  // namespace vpu
