#pragma once

#include <cstdint>
#include <mutex>
#include <string_view>

namespace vpu {

/// Lines on standard error. If nobody reads it, they are counted and dropped, so that no client waits.
class RequestLog {
public:
    void add(std::string_view line);

private:
    std::mutex mutex_;
    std::uint64_t dropped_lines_ = 0;
};

}  // namespace vpu
