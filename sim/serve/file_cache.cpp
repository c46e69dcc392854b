#include "sim/serve/file_cache.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "sim/serve/rejection.h"
#include "sim/serve/sha256.h"

namespace vpu {
namespace {

[[noreturn]] void reject_storage() {
    throw Rejection(507, "storage", "the upload cannot be stored: {}",
                    std::generic_category().message(errno));
}

void receive_file(const std::filesystem::path& path, const std::string& sha256,
                  const FileCache::Source& source) {
    std::ofstream file(path);
    if (!file || chmod(path.c_str(), S_IRUSR) != 0) reject_storage();
    const std::string actual = sha256_of_pieces([&](const PieceSink& add) {
        source([&](std::string_view piece) {
            add(piece);
            if (!(file << piece << std::flush)) reject_storage();
        });
    });
    if (actual != sha256)
        throw Rejection(422, "corrupt_upload", "the upload is corrupt: its SHA-256 is {}, not {}", actual,
                        sha256);
}

}  // namespace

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
                                  const std::function<void()>& require_client) {
    // Even an empty file takes a block, so that their number is bounded too.
    const std::uint64_t room = std::max<std::uint64_t>(bytes, 4096);
    if (room > capacity_bytes_) {
        throw Rejection(507, "cache_mib",
                        "the upload of {} bytes is larger than the cache of {} MiB (--cache-mib)", bytes,
                        capacity_mib_);
    }
    std::filesystem::create_directory(folder_);
    std::unique_lock lock(mutex_);
    for (;;) {
        if (Lease lease = use(sha256)) return lease;
        if (make_room(room)) break;
        if (uploads_under_way_ == 0) {
            throw Rejection(
                507, "cache_mib",
                "the files in use leave no room for {} bytes in the cache of {} MiB (--cache-mib)", bytes,
                capacity_mib_);
        }
        // Clients that start together bring the same model, and each has reserved room for it.
        upload_ended_.wait_for(lock, std::chrono::milliseconds(100));
        require_client();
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
