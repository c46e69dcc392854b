#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <string>

#include "sim/device/level_zero/abi.h"

// What the entry points share.
namespace vpu::device {

using abi::Status;

/// The plugin has one driver, one device and one context, so their handles stand for nothing.
using Handle = void*;

/// Runs the body of an entry point. A refusal gives `status`, or a lost device if it is the host's. Its
/// message goes to standard error too, since the plugin shows it only for some calls.
Status guarded(const std::function<void()>& body, Status status = Status::invalid_argument) noexcept;

/// On the application's standard error.
void tell(const char* text);

/// Of the calling thread's last call that failed.
const std::string& last_message();

template <typename Object>
Status create(Object** handle) {
    return guarded([&] { *handle = new Object; });
}

template <typename Object>
Status destroy(Object* object) {
    delete object;
    return Status::success;
}

inline Status do_nothing() { return Status::success; }
inline Status decline() { return Status::unsupported; }

/// The caller asks for the count with no room, and then again for as many items as it has made room for.
template <typename Item, typename Count>
Status give_list(std::span<const std::type_identity_t<Item>> items, Count* count, Item* room) {
    const auto all = static_cast<Count>(items.size());
    *count = room == nullptr || *count == 0 ? all : std::min(*count, all);
    if (room != nullptr) std::copy_n(items.begin(), *count, room);
    return Status::success;
}

template <typename Count>
Status give_text(const std::string& text, Count* bytes, char* room) {
    return give_list({text.c_str(), text.size() + 1}, bytes, room);
}

/// Cut to fit.
template <typename Text = abi::Name>
Text fixed_text(std::string_view text) {
    Text fixed{};
    text.copy(fixed.data(), fixed.size() - 1);
    return fixed;
}

using Functions = const void* const*;

/// An entry of an extension's table of functions.
template <typename Function>
const void* entry(Function* function) {
    return reinterpret_cast<const void*>(function);
}

}  // namespace vpu::device
