#pragma once

#include <condition_variable>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "models/support/limits.h"
#include "sim/serve/server.h"

namespace vpu {

/// Uploads by their SHA-256, within a size. The least recently used go first, but none that is leased.
class FileCache {
public:
    /// The file stays for as long as a copy of this lives.
    using Lease = std::shared_ptr<const std::filesystem::path>;
    using Source = std::function<void(const PieceSink&)>;

    struct Counters {
        std::uint64_t files = 0, bytes = 0;  ///< `bytes` includes the room for uploads under way
        std::uint64_t hits = 0, misses = 0, uploads = 0, uploaded_bytes = 0, evictions = 0;
    };

    FileCache(std::filesystem::path folder, double capacity_mib)
        : folder_(std::move(folder)), capacity_mib_(capacity_mib) {}

    /// Null if the file is not here.
    Lease find(const std::string& sha256);
    /// Takes the content from `source`, unless it is here already. Throws a `Rejection` if there is no room
    /// or the content has another hash; nothing of it then stays.
    Lease store(const std::string& sha256, std::uint64_t bytes, const Source& source,
                const std::function<void()>& require_client);

    [[nodiscard]] Counters counters() const;

private:
    struct Entry {
        Lease lease;
        std::uint64_t bytes = 0;
        std::uint64_t last_use = 0;
    };

    Lease use(const std::string& sha256);
    bool make_room(std::uint64_t bytes);

    const std::filesystem::path folder_;
    const double capacity_mib_;
    const std::uint64_t capacity_bytes_ = static_cast<std::uint64_t>(capacity_mib_ * limits::mib);
    mutable std::mutex mutex_;
    std::condition_variable upload_ended_;
    std::map<std::string, Entry> entries_;
    Counters counters_;
    std::uint64_t clock_ = 0;
    int uploads_under_way_ = 0;
};

}  // namespace vpu
