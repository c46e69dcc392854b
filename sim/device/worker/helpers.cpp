#include "sim/device/worker/helpers.h"

namespace vpu::device {

Helper::Helper(const std::function<std::string(const std::string&)>& answer)
    : child_([&](const Channel& worker) {
          while (const std::optional<Message> question = worker.receive())
              answer_job(worker, [&] { return answer(question->at(0)); });
      }) {}

void Helper::ask(std::string question, Then then) {
    if (death_) return then({.failure = death_});
    open_.emplace_back(std::move(question), std::move(then));
    if (open_.size() == 1) child_.channel().send(open_.front().first);
}

void Helper::take_answer() {
    Outcome<std::string> outcome = outcome_of(child_);
    if (socket() < 0) {
        death_ = Failure{"the virtual NPU is lost: " + outcome.failure->message, true};
        for (const auto& [question, then] : std::exchange(open_, {})) then({.failure = death_});
        return;
    }
    const Then then = std::move(open_.front().second);
    open_.pop_front();
    if (!open_.empty()) child_.channel().send(open_.front().first);
    then(std::move(outcome));
}

}  // namespace vpu::device
