#include "sim/device/level_zero/link.h"

#include <csignal>
#include <thread>

#include "sim/device/protocol/rendezvous.h"

namespace vpu::device {
namespace {

constexpr const char* lost = "the virtual NPU is lost: its worker has ended";

std::mutex opening;
Link* own_link = nullptr;
/// It runs on through a fork, so that none of the parent's graphs passes for one of the child's.
Ticket last_ticket = 0;

Channel connect_to_worker() {
    const char* name = std::getenv(socket_variable);
    if (name == nullptr) refuse<HostFault>("there is no virtual NPU: start the program with vpu-sim exec");
    Channel channel(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (TEMP_FAILURE_RETRY(connect(channel.socket(), SocketAddress(name).get(), SocketAddress::bytes)) != 0)
        throw HostFault(lost);
    if (!is_own_users(channel.socket())) refuse<HostFault>("the virtual NPU is another user's");
    return channel;
}

}  // namespace

Link& Link::get() {
    [[maybe_unused]] static const int is_registered =
        pthread_atfork([] { opening.lock(); }, [] { opening.unlock(); },
                       [] {
                           if (own_link != nullptr) std::exchange(own_link, nullptr)->channel_ = Channel();
                           opening.unlock();
                       });
    const std::scoped_lock lock(opening);
    if (own_link == nullptr) own_link = new Link;
    return *own_link;
}

Link::Link() : channel_(connect_to_worker()) {
    FileParcel::send(channel_.socket(), memory_.file());
    std::thread([this] { take_replies(); }).detach();
}

void Link::check() const {
    const std::scoped_lock lock(mutex_);
    if (is_lost_) throw HostFault(lost);
}

std::shared_future<Outcome<std::string>> Link::send(Question& question) {
    // Replies must still be taken while a full socket holds this up, so there are two locks.
    const std::scoped_lock in_order(sending_);
    question.ticket = ++last_ticket;
    std::promise<Outcome<std::string>> promise;
    auto outcome = promise.get_future().share();
    if (const std::scoped_lock lock(mutex_); is_lost_) {
        promise.set_value({.failure = Failure{lost, true}});
    } else {
        unanswered_.emplace(question.ticket, std::move(promise));
    }
    channel_.send(wire::encode(question));
    return outcome;
}

void Link::take_replies() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);  // they are for the application's threads
    while (const std::optional<Message> message = channel_.receive()) {
        auto reply = wire::decode<Reply>(message->at(0));
        const std::scoped_lock lock(mutex_);
        unanswered_.extract(reply.ticket).mapped().set_value(std::move(reply.answer));
    }
    const std::scoped_lock lock(mutex_);
    is_lost_ = true;
    for (auto& [ticket, promise] : unanswered_) promise.set_value({.failure = Failure{lost, true}});
}

}  // namespace vpu::device
