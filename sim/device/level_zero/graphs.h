#pragma once

#include <thread>

#include "sim/device/level_zero/calls.h"
#include "sim/device/level_zero/link.h"

namespace vpu::device {

/// A copy of the caller's bytes that the worker can read.
class SharedCopy {
public:
    /// With `is_given_away`, the worker frees it.
    SharedCopy(std::string_view content, bool is_given_away);
    SharedCopy(const SharedCopy&) = delete;
    SharedCopy& operator=(const SharedCopy&) = delete;
    ~SharedCopy();

    [[nodiscard]] Region region() const { return region_; }
    [[nodiscard]] const void* start() const { return start_; }

private:
    void* start_;
    Region region_;
    bool is_given_away_;
};

/// A blob that the worker has loaded.
class Graph {
public:
    explicit Graph(std::string_view content);
    Graph(const Graph&) = delete;
    Graph& operator=(const Graph&) = delete;
    ~Graph();

    /// Requests share the graph, and each sets all its buffers in one thread before it takes them for its
    /// list. Weights are set once, for all.
    void set_buffer(std::uint32_t index, Region buffer);
    std::vector<Region> take_buffers();

    SharedCopy blob;
    Ticket ticket = 0;
    std::vector<Argument> arguments;

private:
    std::mutex mutex_;
    std::vector<Region> latest_;
    std::map<std::thread::id, std::map<std::uint32_t, Region>> set_by_;
};

/// Refuses memory that the driver did not allocate.
Region region_of(const void* buffer);

// The tables of the NPU's extensions.

constexpr std::uint32_t graph_version = abi::version(1, 11), profiling_version = abi::version(1, 0);
Functions graph_functions();
Functions profiling_functions();

}  // namespace vpu::device
