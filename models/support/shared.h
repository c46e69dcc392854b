#pragma once

#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>
#include <utility>

#include "models/support/prefetch.h"

namespace vpu {

/// A value that never changes, so that all its copies can be one. A timeline holds millions of these, which
/// is why it is a single pointer. Any thread may read it, and only one at a time may make or drop copies.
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
    struct Held : boost::intrusive_ref_counter<Held, boost::thread_unsafe_counter> {
        explicit Held(Value given) : value(std::move(given)) {}
        Value value;
    };

    static constexpr Value blank{};

    boost::intrusive_ptr<const Held> held_;
};

}  // namespace vpu
