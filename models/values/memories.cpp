#include "models/values/memories.h"

#include <cstring>

#include "models/support/error.h"

namespace vpu {
namespace {

template <typename Span>
Span require_all(Span bytes, const Location& at, std::uint64_t size) {
    if (bytes.size() != size) refuse("{} bytes at {:#x} are outside memory", size, at.offset);
    return bytes;
}

}  // namespace

WritableBytes Memories::cmx(int tile, std::uint64_t offset, std::uint64_t size) const {
    if (tile < 0 || tile >= std::ssize(tiles))
        refuse("tile {} is outside the blob's {} tiles", tile, tiles.size());
    const WritableBytes all = tiles[tile];
    if (offset > all.size() || size > all.size() - offset)
        refuse("{} bytes at offset {:#x} are outside CMX", size, offset);
    return all.subspan(offset, size);
}

Bytes Memories::read(const Location& at, std::uint64_t size) const {
    if (at.memory == Memory::cmx) return cmx(at.first_tile(), at.offset, size);
    return require_all(at.memory == Memory::ddr ? read_ddr(at.offset, size) : Bytes(), at, size);
}

WritableBytes Memories::write(const Location& at, std::uint64_t size) const {
    if (at.memory == Memory::cmx) return cmx(at.first_tile(), at.offset, size);
    return require_all(at.memory == Memory::ddr ? write_ddr(at.offset, size) : WritableBytes(), at, size);
}

ShaveTensor Memories::sized(const ShaveTensor& tensor) const {
    if (!tensor.is_dynamic()) return tensor;
    std::array<std::int32_t, ShaveTensor::max_rank> sizes{};
    const Bytes bytes = read(tensor.sizes_at, tensor.size_list().bytes());
    std::memcpy(sizes.data(), bytes.data(), bytes.size());
    return tensor.with_sizes(std::vector<std::int64_t>(sizes.begin(), sizes.end()));
}

}  // namespace vpu
