#include "sim/input/blob/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cerrno>
#include <system_error>

#include "models/support/error.h"
#include "models/support/limits.h"
#include "sim/io/descriptor.h"

namespace vpu {
namespace {

[[noreturn]] void refuse_with_errno(std::string_view action) {
    if (errno == ENOENT) refuse("there is no such file");
    refuse("the file cannot be {} ({})", action, std::generic_category().message(errno));
}

struct Mapping {
    void* start;
    std::size_t size;

    void operator()(void* /*start*/) const { munmap(start, size); }
};

}  // namespace

SharedBytes map_file(const std::string& path) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0) refuse_with_errno("opened");
    if (S_ISDIR(status.st_mode)) refuse("this is a directory, not a file");
    if (!S_ISREG(status.st_mode)) refuse("this is a pipe or a device; save its content to a file first");
    if (status.st_size == 0) refuse("the file is empty");
    if (static_cast<std::uint64_t>(status.st_size) > limits::blob_file_bytes) {
        refuse("the file has {} bytes, past the limit of {} GiB", status.st_size,
               limits::blob_file_bytes / limits::gib);
    }

    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file) refuse_with_errno("opened");
    const auto size = static_cast<std::size_t>(status.st_size);
    void* const start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
    if (start == MAP_FAILED) refuse_with_errno("mapped");
    return {{static_cast<const std::uint8_t*>(start), size},
            std::shared_ptr<void>(start, Mapping{start, size})};
}

void release_pages(const std::shared_ptr<const void>& owner) {
    if (const auto* mapping = std::get_deleter<Mapping>(owner))
        madvise(mapping->start, mapping->size, MADV_DONTNEED);
}

}  // namespace vpu
