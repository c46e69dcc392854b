#include "sim/input/operators/python_link.h"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <nlohmann/json.hpp>

#include "models/support/error.h"

namespace vpu::custom {
namespace {

[[noreturn]] void refuse_lost_python() { refuse("the Python process that holds the operators has ended"); }

void send_all(int socket, const void* data, std::size_t size) {
    for (std::size_t done = 0; done < size;) {
        const ssize_t sent = send(socket, static_cast<const char*>(data) + done, size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR) refuse_lost_python();
        done += std::max<ssize_t>(sent, 0);
    }
}

void receive_all(int socket, void* data, std::size_t size) {
    for (std::size_t done = 0; done < size;) {
        const ssize_t got = read(socket, static_cast<char*>(data) + done, size - done);
        if (got == 0 || (got < 0 && errno != EINTR)) refuse_lost_python();
        done += std::max<ssize_t>(got, 0);
    }
}

bool send_descriptor(int socket, int descriptor) {
    char byte = 0;
    iovec content{&byte, 1};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof descriptor)> control{};
    msghdr message{.msg_iov = &content,
                   .msg_iovlen = 1,
                   .msg_control = control.data(),
                   .msg_controllen = control.size()};
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    header->cmsg_len = CMSG_LEN(sizeof descriptor);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
    return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL)) == 1;
}

}  // namespace

PythonLink::~PythonLink() {
    if (connected_process_ == getpid()) close(connection_);
    close(door_);
}

/// A connection that was inherited is left alone: this process may have closed it, and used its number again.
void PythonLink::connect() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
        refuse("cannot reach Python: {}", std::strerror(errno));
    connection_ = ends[0];
    connected_process_ = getpid();
    const bool is_sent = send_descriptor(door_, ends[1]);
    close(ends[1]);
    if (!is_sent) refuse_lost_python();
}

nlohmann::json PythonLink::ask(const nlohmann::json& question, const Buffers& sent, const Buffers& received) {
    if (connected_process_ != getpid()) connect();
    std::string text = question.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
    auto length = static_cast<std::uint32_t>(text.size());
    send_all(connection_, &length, sizeof length);
    send_all(connection_, text.data(), text.size());
    for (const std::span<std::uint8_t> buffer : sent) send_all(connection_, buffer.data(), buffer.size());

    receive_all(connection_, &length, sizeof length);
    text.resize(length);
    receive_all(connection_, text.data(), text.size());
    nlohmann::json answer = nlohmann::json::parse(text, nullptr, false);
    if (!answer.is_object()) refuse("the Python process that holds the operators gave no JSON");
    if (answer.contains("error")) refuse("{}", answer.value("error", ""));
    for (const std::span<std::uint8_t> buffer : received)
        receive_all(connection_, buffer.data(), buffer.size());
    return answer;
}

}  // namespace vpu::custom
