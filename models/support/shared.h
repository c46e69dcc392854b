#pragma once

#include <sys/single_threaded.h>

#include <atomic>
#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>
#include <utility>

#include "models/support/prefetch.h"

namespace vpu {

/// Counts atomically only once the process has a second thread, as `std::shared_ptr` does.
struct ShareCounter {
    using type = int;

    static int add(int& count, int change) {
        return __libc_single_threaded != 0 ? count += change : std::atomic_ref(count) += change;
    }
    static void increment(int& count) { add(count, 1); }
    static int decrement(int& count) { return add(count, -1); }
};

/// A value that never changes, so that all its copies can be one. A timeline holds millions of these, which
/// is why it is a single pointer.
template <typename Value>
class Shared {
public:
    /// Reads as `Value{}`.
    Shared() = default;
    Shared(Value value) : held_(new Held(std::move(value))) {}  // NOLINT(*-explicit-*): it is that value

    // Where a copy replaces an equal one, the count is left alone: it mostly lies outside the cache.
    Shared(const Shared&) = default;
    Shared(Shared&&) noexcept = default;
    Shared& operator=(Shared&&) noexcept = default;
    Shared& operator=(const Shared& other) {
        if (held_ != other.held_) held_ = other.held_;
        return *this;
    }
    ~Shared() = default;

    const Value& operator*() const { return held_ ? held_->value : blank; }
    const Value* operator->() const { return &**this; }
    void prefetch() const {
        if (held_) vpu::prefetch(held_.get(), sizeof(Held));
    }

private:
    struct Held : boost::intrusive_ref_counter<Held, ShareCounter> {
        explicit Held(Value given) : value(std::move(given)) {}
        Value value;
    };

    static constexpr Value blank{};

    boost::intrusive_ptr<const Held> held_;
};

}  // namespace vpu
