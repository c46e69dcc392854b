#pragma once

#include <map>
#include <mutex>

#include "sim/device/protocol/messages.h"
#include "sim/io/descriptor.h"

namespace vpu::device {

/// All that the application allocates through the driver, as one sparse file that the worker has too.
class SharedMemory {
public:
    SharedMemory();

    /// Whole pages, of zeros.
    void* allocate(std::size_t bytes);
    /// With `keeps_content`, it is for the worker to free the pages.
    void release(const void* start, bool keeps_content = false);

    struct Place {
        Region rest;  ///< up to the end of the allocation
        std::uint64_t allocation_id;
    };
    [[nodiscard]] std::optional<Place> find(const void* pointer) const;

    [[nodiscard]] const Descriptor& file() const { return file_; }

private:
    Descriptor file_;
    mutable std::mutex mutex_;
    std::map<const char*, Region, std::greater<>> allocations_;
    std::uint64_t end_ = 0;  ///< offsets are never used twice
};

}  // namespace vpu::device
