#pragma once

#include <deque>

#include "models/block/clock.h"

namespace vpu {

/// Holds items until their `end`, and lets them out in the order in which they came.
template <typename Item>
class DelayLine {
public:
    void push(Item&& item) {
        if (items_.empty()) notify_at(is_due_, item.end);
        items_.push_back(std::move(item));
    }

    /// Blocks until the oldest item is due. It counts as held until `pop`.
    Item& oldest() {
        if (items_.empty()) sc_core::wait(is_due_);
        sleep_until(items_.front().end);
        return items_.front();
    }
    void pop() { items_.pop_front(); }

    [[nodiscard]] std::size_t size() const { return items_.size(); }

private:
    std::deque<Item> items_;
    sc_core::sc_event is_due_;
};

}  // namespace vpu
