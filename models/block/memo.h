#pragma once

#include <deque>
#include <vector>

#include "models/support/prefetch.h"
#include "models/support/units.h"

namespace vpu {

/// Stands for some bytes. Even among a million descriptors, two share one less than once in 10^7 blobs.
using Digest = std::uint64_t;

/// `context` tells apart equal bytes that mean different things. It may be the digest of other bytes.
Digest digest_of(Bytes bytes, Digest context = 0);

/// Remembers what was worked out from a descriptor. It goes by the bytes that the engine has just read and
/// not by their address, so one that was overwritten is another descriptor.
template <typename Value>
class Memo {
public:
    /// Calls `work_out` if the digest is new. The value stays where it is for as long as the memo lives.
    template <typename WorkOut>
    Value& of(Digest digest, WorkOut work_out) {
        // Descriptors mostly come in the order in which they came before.
        if (next_ == entries_.size() || entries_[next_].digest != digest) {
            if (slot_of(digest) == none) add({digest, work_out()});
            next_ = slot_of(digest);
        }
        if (next_ + 2 < entries_.size()) prefetch(&entries_[next_ + 2], sizeof(Entry));
        return entries_[next_++].value;
    }

    /// The value that will probably be asked for next, or null.
    [[nodiscard]] const Value* upcoming() const {
        return next_ < entries_.size() ? &entries_[next_].value : nullptr;
    }

private:
    static constexpr std::uint32_t none = UINT32_MAX;

    struct Entry {
        Digest digest = 0;
        Value value;
    };

    std::uint32_t& slot_of(Digest digest) {
        for (Digest place = digest;; ++place) {
            std::uint32_t& slot = slots_[place & (slots_.size() - 1)];
            if (slot == none || entries_[slot].digest == digest) return slot;
        }
    }

    void add(Entry&& entry) {
        entries_.push_back(std::move(entry));
        std::size_t unlisted = entries_.size() - 1;
        if (2 * entries_.size() > slots_.size()) {
            slots_.assign(4 * slots_.size(), none);
            unlisted = 0;
        }
        for (; unlisted < entries_.size(); ++unlisted) slot_of(entries_[unlisted].digest) = unlisted;
    }

    std::deque<Entry> entries_;
    std::vector<std::uint32_t> slots_{none};  ///< a hash table of places in `entries_`
    std::size_t next_ = 0;
};

}  // namespace vpu
