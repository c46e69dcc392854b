#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string_view>
#include <utility>

namespace vpu {

/// The user's input cannot be used. The message is one sentence that names the cause and the place.
class BadInput : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The machine failed the run, as with a full disk. A server tells its client that the input is not to blame.
class HostFault : public BadInput {
public:
    using BadInput::BadInput;
};

template <typename Fault = BadInput, typename... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
    throw Fault(fmt::format(format, std::forward<Args>(args)...));
}

/// The same kind of refusal, with the place before its message.
[[noreturn]] inline void refuse_at(std::string_view place, const BadInput& cause) {
    if (dynamic_cast<const HostFault*>(&cause) != nullptr) refuse<HostFault>("{}: {}", place, cause.what());
    refuse("{}: {}", place, cause.what());
}

}  // namespace vpu
