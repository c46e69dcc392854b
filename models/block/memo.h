#pragma once

#include <unordered_map>

#include "models/support/units.h"

namespace vpu {

/// Stands for some bytes. Among 128 bits, no two contents will ever meet.
struct Digest {
    std::uint64_t low = 0, high = 0;

    /// `context` tells apart equal bytes that mean different things.
    static Digest of(Bytes bytes, std::uint64_t context = 0);

    /// Stands for these bytes followed by the other's.
    [[nodiscard]] Digest then(Digest other) const { return {low + other.high, high ^ other.low}; }

    bool operator==(const Digest&) const = default;
};

/// Remembers what was worked out from a descriptor. It goes by the bytes that the engine has just read and
/// not by their address, so one that was overwritten is another descriptor.
template <typename Value>
class Memo {
public:
    /// Calls `work_out` if the digest is new. The value stays where it is for as long as the memo lives.
    template <typename WorkOut>
    Value& of(Digest digest, WorkOut work_out) {
        const auto known = values_.find(digest);
        return (known != values_.end() ? known : values_.emplace(digest, work_out()).first)->second;
    }

private:
    struct Hash {
        std::size_t operator()(Digest digest) const noexcept { return digest.low; }
    };

    std::unordered_map<Digest, Value, Hash> values_;
};

}  // namespace vpu
