#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cstring>
#include <string_view>

#include "sim/io/descriptor.h"

// How a driver finds the worker, and hands it the shared memory.
namespace vpu::device {

/// In Linux's abstract namespace, so that no way of ending leaves a file behind.
class SocketAddress {
public:
    explicit SocketAddress(std::string_view name) {
        name.copy(&address_.sun_path[1], sizeof address_.sun_path - 1);
    }

    [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address_); }
    static constexpr socklen_t bytes = sizeof(sockaddr_un);

private:
    sockaddr_un address_{AF_UNIX};
};

/// Such a socket has no permissions, so each end checks the other.
inline bool is_own_users(int socket) {
    ucred peer{};
    socklen_t bytes = sizeof peer;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &bytes) == 0 && peer.uid == geteuid();
}

/// A message of one byte that carries an open file.
class FileParcel {
public:
    static void send(int socket, const Descriptor& file) {
        FileParcel parcel;
        cmsghdr* header = CMSG_FIRSTHDR(&parcel.message_);
        *header = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
        const int number = file.get();
        std::memcpy(CMSG_DATA(header), &number, sizeof number);
        TEMP_FAILURE_RETRY(sendmsg(socket, &parcel.message_, MSG_NOSIGNAL));
    }

    static Descriptor receive(int socket) {
        FileParcel parcel;
        int number = -1;
        const bool has_come = TEMP_FAILURE_RETRY(recvmsg(socket, &parcel.message_, MSG_CMSG_CLOEXEC)) > 0;
        if (const cmsghdr* header = CMSG_FIRSTHDR(&parcel.message_); has_come && header != nullptr)
            std::memcpy(&number, CMSG_DATA(header), sizeof number);
        return Descriptor(number);
    }

private:
    char byte_ = 0;
    iovec content_{&byte_, 1};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control_{};
    msghdr message_{nullptr, 0, &content_, 1, control_.data(), control_.size()};
};

}  // namespace vpu::device
