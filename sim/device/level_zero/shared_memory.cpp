#include "sim/device/level_zero/shared_memory.h"

#include <sys/mman.h>

namespace vpu::device {

SharedMemory::SharedMemory() : file_(memfd_create("vpu-sim", MFD_CLOEXEC)) {}

void* SharedMemory::allocate(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    const Region region{end_, align_up<std::uint64_t>(std::max<std::size_t>(bytes, 1), getpagesize())};
    end_ += region.bytes;
    if (ftruncate(file_.get(), static_cast<off_t>(end_)) != 0) throw std::bad_alloc();
    void* const start = mmap(nullptr, region.bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(),
                             static_cast<off_t>(region.offset));
    if (start == MAP_FAILED) throw std::bad_alloc();
    allocations_.emplace(static_cast<const char*>(start), region);
    return start;
}

void SharedMemory::release(const void* start, bool keeps_content) {
    const std::scoped_lock lock(mutex_);
    const auto allocation = allocations_.extract(static_cast<const char*>(start));
    if (allocation.empty()) return;  // it is the parent's, from before a fork
    if (!keeps_content) madvise(const_cast<void*>(start), allocation.mapped().bytes, MADV_REMOVE);
    munmap(const_cast<void*>(start), allocation.mapped().bytes);
}

std::optional<SharedMemory::Place> SharedMemory::find(const void* pointer) const {
    const std::scoped_lock lock(mutex_);
    const auto below = allocations_.lower_bound(static_cast<const char*>(pointer));
    if (below == allocations_.end()) return std::nullopt;
    const auto& [start, region] = *below;
    const auto within = static_cast<std::uint64_t>(static_cast<const char*>(pointer) - start);
    if (within >= region.bytes) return std::nullopt;
    return Place{{region.offset + within, region.bytes - within}, region.offset + 1};
}

}  // namespace vpu::device
