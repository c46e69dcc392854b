#include "models/block/memo.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace vpu {

Digest digest_of(Bytes bytes, Digest context) {
    return XXH3_64bits_withSeed(bytes.data(), bytes.size(), context);
}

}  // namespace vpu
