#include "sim/io/mailbox.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "models/support/error.h"

namespace vpu {
namespace {

template <typename Result>
Result shared_or_refuse(Result result) {
    if (result < 0) refuse<HostFault>("cannot share memory with Python: {}", std::strerror(errno));
    return result;
}

}  // namespace

Mailbox::Mailbox() : descriptor_(shared_or_refuse(memfd_create("vpu-sim", 0))) {}

Mailbox::~Mailbox() { close(descriptor_); }

void Mailbox::clear() const { shared_or_refuse(ftruncate(descriptor_, 0)); }

void Mailbox::append(std::string_view bytes) const {
    shared_or_refuse(lseek(descriptor_, 0, SEEK_END));
    while (!bytes.empty())
        bytes.remove_prefix(shared_or_refuse(write(descriptor_, bytes.data(), bytes.size())));
}

std::string Mailbox::content() const {
    std::string bytes(shared_or_refuse(lseek(descriptor_, 0, SEEK_END)), '\0');
    for (ssize_t done = 0, size = 1; size > 0; done += size)
        size = shared_or_refuse(pread(descriptor_, bytes.data() + done, bytes.size() - done, done));
    return bytes;
}

}  // namespace vpu
