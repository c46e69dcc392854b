#include "sim/io/channel.h"

#include <sys/socket.h>

#include <array>
#include <cstring>

#include "models/support/error.h"

namespace vpu {

std::pair<Channel, Channel> Channel::pair() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
        refuse<HostFault>("cannot start a process: {}", std::strerror(errno));
    return {Channel(ends[0]), Channel(ends[1])};
}

void Channel::send(std::span<const std::string_view> message) const {
    const auto send_bytes = [&](std::string_view rest) {
        for (ssize_t sent = 0; sent >= 0 && !(rest = rest.substr(sent)).empty();)
            sent = TEMP_FAILURE_RETRY(::send(socket(), rest.data(), rest.size(), MSG_NOSIGNAL));
    };
    // A small message goes in one call, so a sender that is stopped never leaves its reader waiting for the
    // rest.
    constexpr std::size_t most_copied_bytes = 1 << 16;
    std::string unsent;
    const auto add_count = [&](std::uint64_t count) {
        unsent.append(reinterpret_cast<const char*>(&count), sizeof count);
    };
    add_count(message.size());
    for (const std::string_view part : message) {
        add_count(part.size());
        if (part.size() <= most_copied_bytes) {
            unsent += part;
        } else {
            send_bytes(std::exchange(unsent, {}));
            send_bytes(part);
        }
    }
    send_bytes(unsent);
}

std::optional<Message> Channel::receive(const std::function<void()>& while_waiting) const {
    const auto fill = [&](void* data, std::size_t size) {
        for (std::size_t done = 0; done < size;) {
            while_waiting();
            const ssize_t got = read(socket(), static_cast<char*>(data) + done, size - done);
            if (got == 0 || (got < 0 && errno != EINTR)) return false;
            done += std::max<ssize_t>(got, 0);
        }
        return true;
    };
    // A user's operator may write anything to the socket, and text taken for a count would be vast.
    const auto read_count = [&](std::uint64_t& count) {
        return fill(&count, sizeof count) && count >> 40 == 0;
    };
    Message message;
    std::uint64_t parts = 0;
    if (!read_count(parts)) return std::nullopt;
    for (std::uint64_t size = 0; message.size() < parts;) {
        if (!read_count(size) || !fill(message.emplace_back(size, '\0').data(), size)) return std::nullopt;
    }
    return message;
}

}  // namespace vpu
