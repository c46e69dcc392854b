#pragma once

#include <deque>

#include "models/block/journal.h"

namespace vpu {

/// Where an engine gets its work.
struct WorkIf : virtual sc_core::sc_interface {
    struct Entry {
        Address pointer = 0;
        Release enqueued;
    };

    /// Blocks while there is none. `reader_free` says what let the reader come for more.
    virtual Entry pop(const Release& reader_free) = 0;
};

/// Holds pointers to descriptor lists until an engine is free to take them.
class WorkFifo final : public Block, public WorkIf {
public:
    WorkFifo(const sc_core::sc_module_name& name, Engine reader, int depth, Journal& journal)
        : Block(name), reader_(reader), depth_(depth), journal_(journal) {}

    /// Blocks while the FIFO is full. The list stays open in the journal until its reader closes it.
    void push(Address pointer, const TaskEvent& writer);
    Entry pop(const Release& reader_free) override;

    [[nodiscard]] bool is_empty() const { return entries_.empty(); }
    [[nodiscard]] const sc_core::sc_event& pushed() const { return pushed_; }
    [[nodiscard]] bool is_full() const { return std::ssize(entries_) >= depth_; }
    [[nodiscard]] const sc_core::sc_event& popped() const { return popped_; }
    [[nodiscard]] Engine reader() const { return reader_; }

    /// What last made room in a full FIFO.
    [[nodiscard]] const Release& room_made() const { return room_made_; }
    void reset() { room_made_ = {}; }

private:
    void record_level() {
        VPU_LOG("fifo", SC_FULL, "the FIFO of {} holds {}", vpu::name(reader_), entries_.size());
        journal_.record(FifoEvent{.reader = reader_, .level = static_cast<int>(entries_.size())});
    }

    Engine reader_;
    int depth_;
    Journal& journal_;
    std::deque<Entry> entries_;
    Release room_made_;
    sc_core::sc_event pushed_, popped_;
};

}  // namespace vpu
