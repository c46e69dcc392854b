#include "sim/study/sweep/fingerprint.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "sim/input/blob/blob.h"
#include "sim/input/blob/mapped_file.h"
#include "sim/io/naming.h"

namespace vpu {
namespace {

std::string hash_text(const void* data, std::size_t size) {
    const XXH128_hash_t hash = XXH3_128bits(data, size);
    return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace

std::string fingerprint_of(std::string_view content) { return hash_text(content.data(), content.size()); }

std::string fingerprint_of_file(const std::string& path) {
    return naming(path, [&] {
        const SharedBytes file = map_file(path);
        return hash_text(file.bytes.data(), file.bytes.size());
    });
}

std::string fingerprint_of(const Blob& blob) {
    std::string parts = fmt::format("{} {} {}", blob.tiles, blob.cmx_bytes, blob.entry);
    for (const DdrImage::Region& region : blob.ddr.regions()) {
        parts += fmt::format(" {} ", region.size);
        if (!region.constant) continue;
        const Bytes content = blob.ddr.try_read(region.base, region.size);
        parts += hash_text(content.data(), content.size());
    }
    return fingerprint_of(parts);
}

}  // namespace vpu
