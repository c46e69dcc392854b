#include "sim/device/worker/client_memory.h"

#include <sys/mman.h>

#include <cstring>

namespace vpu::device {
namespace {

[[noreturn]] void refuse_access() {
    refuse<HostFault>("cannot use the application's memory: {}", std::strerror(errno));
}

/// Unlike a mapping, this has no lifetime to keep in step with the application's allocations.
template <typename Byte>
void transfer(auto call, const Descriptor& file, Region region, std::span<Byte> bytes) {
    const std::size_t all = std::min(region.bytes, bytes.size());
    for (std::size_t done = 0; done < all;) {
        const ssize_t moved =
            call(file.get(), &bytes[done], all - done, static_cast<off_t>(region.offset + done));
        if (moved <= 0) refuse_access();
        done += moved;
    }
}

}  // namespace

SharedBytes ClientMemory::map(Region region, bool frees_it) const {
    if (region.bytes == 0) refuse("the blob is empty");
    void* const start = mmap(nullptr, region.bytes, frees_it ? PROT_READ | PROT_WRITE : PROT_READ, MAP_SHARED,
                             file_.get(), static_cast<off_t>(region.offset));
    if (start == MAP_FAILED) refuse_access();
    const auto unmap = [bytes = region.bytes, frees_it](void* first) {
        if (frees_it) madvise(first, bytes, MADV_REMOVE);
        munmap(first, bytes);
    };
    return {{static_cast<const std::uint8_t*>(start), region.bytes}, std::shared_ptr<void>(start, unmap)};
}

void ClientMemory::read(Region region, std::span<std::uint8_t> bytes) const {
    transfer(pread, file_, region, bytes);
}

void ClientMemory::write(Region region, Bytes bytes) const { transfer(pwrite, file_, region, bytes); }

}  // namespace vpu::device
