#pragma once

#include "sim/input/blob/blob.h"

// What the inputs and outputs of NPUW's blobs hold.
namespace vpu {

enum class PortRole : std::uint8_t { activations, weights, kv_cache, logits };

inline PortRole port_role(const BlobTensor& port) {
    for (const char* prefix : {"past_key_values", "present", "cache_params"}) {
        if (port.name.starts_with(prefix)) return PortRole::kv_cache;
    }
    if (port.name == "logits") return PortRole::logits;
    // NPUW numbers weights and activations alike, but only activations lead with the batch.
    const bool has_batch = port.shape.empty() || port.shape.front() == 1;
    return port.name.starts_with("npuw_in_") && !has_batch ? PortRole::weights : PortRole::activations;
}

inline std::uint64_t bytes_of(const std::vector<BlobTensor>& ports, PortRole role) {
    std::uint64_t bytes = 0;
    for (const BlobTensor& port : ports) bytes += port_role(port) == role ? port.bytes : 0;
    return bytes;
}

/// Those that a call is given, and those that the blob holds.
inline std::uint64_t weights_bytes_of(const Blob& blob) {
    std::uint64_t bytes = bytes_of(blob.inputs, PortRole::weights);
    for (const DdrImage::Region& region : blob.ddr.regions()) bytes += region.constant ? region.size : 0;
    return bytes;
}

}  // namespace vpu
