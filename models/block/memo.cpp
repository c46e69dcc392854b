#include "models/block/memo.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace vpu {

Digest Digest::of(Bytes bytes, std::uint64_t context) {
    const XXH128_hash_t hash = XXH3_128bits_withSeed(bytes.data(), bytes.size(), context);
    return {hash.low64, hash.high64};
}

}  // namespace vpu
