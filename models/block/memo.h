#pragma once

#include <deque>
#include <unordered_map>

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
            auto place = places_.find(digest);
            if (place == places_.end()) {
                entries_.push_back({digest, work_out()});
                place = places_.emplace(digest, entries_.size() - 1).first;
            }
            next_ = place->second;
        }
        return entries_[next_++].value;
    }

private:
    struct Entry {
        Digest digest = 0;
        Value value;
    };

    std::deque<Entry> entries_;
    std::unordered_map<Digest, std::size_t> places_;
    std::size_t next_ = 0;
};

}  // namespace vpu
