#include "sim/serve/file_cache.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "models/support/limits.h"
#include "sim/serve/rejection.h"
#include "sim/serve/sha256.h"

namespace vpu {
namespace {

/// Even an empty file takes a block, so that their number is bounded too.
std::uint64_t room_for(std::uint64_t bytes) { return std::max<std::uint64_t>(bytes, 4096); }

[[noreturn]] void reject_storage() {
    throw Rejection(507, "storage", "the upload cannot be stored: " + std::generic_category().message(errno));
}

void receive_file(const std::filesystem::path& path, const std::string& sha256,
                  const FileCache::Source& source) {
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0400));
    if (!file) reject_storage();
    Sha256 sum;
    source([&](std::string_view piece) {
        sum.add(piece);
        while (!piece.empty()) {
            const ssize_t written = write(file.get(), piece.data(), piece.size());
            if (written < 0) reject_storage();
            piece.remove_prefix(written);
        }
    });
    if (const std::string actual = sum.finish(); actual != sha256) {
        throw Rejection(422, "corrupt_upload",
                        fmt::format("the upload is corrupt: its SHA-256 is {}, not {}", actual, sha256));
    }
}

}  // namespace

FileCache::FileCache(std::filesystem::path folder, const ServerLimits& limits)
    : folder_(std::move(folder)),
      limits_(limits),
      capacity_bytes_(static_cast<std::uint64_t>(limits.cache_mib * limits::mib)) {}

FileCache::Lease FileCache::use(const std::string& sha256) {
    const auto found = entries_.find(sha256);
    if (found == entries_.end()) return nullptr;
    // A cleaner of temporary folders may have been here. The client then uploads the file again.
    if (access(found->second.lease->c_str(), F_OK) != 0) {
        counters_.bytes -= found->second.bytes;
        entries_.erase(found);
        return nullptr;
    }
    found->second.last_use = ++clock_;
    return found->second.lease;
}

FileCache::Lease FileCache::find(const std::string& sha256) {
    const std::scoped_lock lock(mutex_);
    Lease lease = use(sha256);
    ++(lease ? counters_.hits : counters_.misses);
    return lease;
}

/// Evicts nothing unless that is enough.
bool FileCache::make_room(std::uint64_t bytes) {
    if (counters_.bytes + bytes <= capacity_bytes_) return true;
    std::map<std::uint64_t, std::string> idle_by_age;
    std::uint64_t idle_bytes = 0;
    for (const auto& [sha256, entry] : entries_) {
        if (entry.lease.use_count() > 1) continue;
        idle_by_age[entry.last_use] = sha256;
        idle_bytes += entry.bytes;
    }
    if (counters_.bytes - idle_bytes + bytes > capacity_bytes_) return false;
    for (auto oldest = idle_by_age.begin(); counters_.bytes + bytes > capacity_bytes_; ++oldest) {
        const Entry entry = entries_.extract(oldest->second).mapped();
        unlink(entry.lease->c_str());
        counters_.bytes -= entry.bytes;
        ++counters_.evictions;
    }
    return true;
}

FileCache::Lease FileCache::store(const std::string& sha256, std::uint64_t bytes, const Source& source,
                                  const Socket& client) {
    const std::uint64_t room = room_for(bytes);
    if (room > capacity_bytes_) {
        throw Rejection(507, "cache_mib",
                        fmt::format("the upload of {} bytes is larger than the cache of {} MiB (--cache-mib)",
                                    bytes, limits_.cache_mib),
                        limits_.cache_mib);
    }
    std::filesystem::create_directory(folder_);
    std::unique_lock lock(mutex_);
    for (;;) {
        if (Lease lease = use(sha256)) return lease;
        if (make_room(room)) break;
        if (uploads_under_way_ == 0) {
            throw Rejection(507, "cache_mib",
                            fmt::format("the files in use leave no room for {} bytes in the cache of {} MiB "
                                        "(--cache-mib)",
                                        bytes, limits_.cache_mib),
                            limits_.cache_mib);
        }
        // Clients that start together bring the same model, and each has reserved room for it.
        upload_ended_.wait_for(lock, std::chrono::milliseconds(100));
        client.watch(Seconds(0));
    }
    const std::filesystem::path partial = folder_ / fmt::format("partial-{}", ++clock_);
    const auto path = std::make_shared<const std::filesystem::path>(folder_ / sha256);
    counters_.bytes += room;
    ++uploads_under_way_;

    lock.unlock();
    std::exception_ptr failure;
    try {
        receive_file(partial, sha256, source);
        // Under the lock, or another copy's eviction could remove the file before it has its entry.
        lock.lock();
        if (std::rename(partial.c_str(), path->c_str()) != 0) reject_storage();
    } catch (...) {
        failure = std::current_exception();
        unlink(partial.c_str());
        if (!lock) lock.lock();
    }

    --uploads_under_way_;
    upload_ended_.notify_all();
    if (failure || !entries_.emplace(sha256, Entry{path, room}).second) counters_.bytes -= room;
    if (failure) std::rethrow_exception(failure);
    ++counters_.uploads;
    counters_.uploaded_bytes += bytes;
    return use(sha256);
}

FileCache::Counters FileCache::counters() const {
    const std::scoped_lock lock(mutex_);
    Counters counters = counters_;
    counters.files = entries_.size();
    return counters;
}

}  // namespace vpu
