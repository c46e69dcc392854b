#pragma once

#include "sim/device/protocol/messages.h"
#include "sim/input/blob/mapped_file.h"
#include "sim/io/descriptor.h"

namespace vpu::device {

/// The worker's view of the memory that a driver shares with it.
class ClientMemory {
public:
    explicit ClientMemory(Descriptor file) : file_(std::move(file)) {}

    /// The region must be a whole allocation. With `frees_it`, its pages go with the mapping.
    [[nodiscard]] SharedBytes map(Region region, bool frees_it = false) const;

    /// These two copy as much as both sides hold.
    void read(Region region, std::span<std::uint8_t> bytes) const;
    void write(Region region, Bytes bytes) const;

private:
    Descriptor file_;
};

}  // namespace vpu::device
