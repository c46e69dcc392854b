#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <variant>
#include <vector>

#include "models/support/shared.h"

namespace vpu::wire {

// The one encoding between processes. A number is its bytes, a list is its length in 8 bytes and then its
// items, and a struct is its members in order, so a new member travels with no more code.

/// A plain struct travels as its bytes, unless this says that it points to text.
template <typename Value>
inline constexpr bool holds_views = false;

template <typename Value, template <typename...> typename Template>
inline constexpr bool is_a = false;
template <template <typename...> typename Template, typename... Arguments>
inline constexpr bool is_a<Template<Arguments...>, Template> = true;

struct AnyMember {
    template <typename Member>
    operator Member() const;  // NOLINT(*-explicit-*): it stands for any initialiser
};

template <typename Struct, typename... Members>
consteval std::size_t member_count() {
    if constexpr (requires { Struct{Members{}..., AnyMember{}}; }) {
        return member_count<Struct, Members..., AnyMember>();
    } else {
        return sizeof...(Members);
    }
}

template <typename Struct, typename Visitor>
void visit_members(Struct& value, Visitor& visit) {
    constexpr std::size_t count = member_count<Struct>();
    static_assert(count >= 1 && count <= 13, "group some of the members into a struct of their own");
// NOLINTNEXTLINE(*-macro-usage): a structured binding cannot be variadic
#define VPU_MEMBERS(COUNT, ...)       \
    if constexpr (count == (COUNT)) { \
        auto& [__VA_ARGS__] = value;  \
        visit(__VA_ARGS__);           \
    }
    VPU_MEMBERS(1, a)
    VPU_MEMBERS(2, a, b)
    VPU_MEMBERS(3, a, b, c)
    VPU_MEMBERS(4, a, b, c, d)
    VPU_MEMBERS(5, a, b, c, d, e)
    VPU_MEMBERS(6, a, b, c, d, e, f)
    VPU_MEMBERS(7, a, b, c, d, e, f, g)
    VPU_MEMBERS(8, a, b, c, d, e, f, g, h)
    VPU_MEMBERS(9, a, b, c, d, e, f, g, h, i)
    VPU_MEMBERS(10, a, b, c, d, e, f, g, h, i, j)
    VPU_MEMBERS(11, a, b, c, d, e, f, g, h, i, j, k)
    VPU_MEMBERS(12, a, b, c, d, e, f, g, h, i, j, k, l)
    VPU_MEMBERS(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
#undef VPU_MEMBERS
}

/// Walks a value, and either appends each of its parts to the bytes or fills it from them. One walk serves
/// both ways, so they cannot disagree.
class Codec {
public:
    static Codec writer(std::string& bytes) { return {&bytes, {}}; }
    static Codec reader(std::string_view bytes) { return {nullptr, bytes}; }

    template <typename... Values>
    void operator()(Values&... values) {
        (walk(values), ...);
    }

private:
    Codec(std::string* written, std::string_view unread) : written_(written), unread_(unread) {}

    void transfer(void* data, std::size_t size);
    std::size_t transfer_count(std::size_t count);
    /// Text that is read is kept for good, as the literals are that such views point to.
    void walk(std::string_view& text);

    template <typename Value>
    void walk(Value& value) {
        if constexpr (is_a<Value, std::optional>) {
            if (transfer_count(value.has_value()) != 0) walk(value ? *value : value.emplace());
        } else if constexpr (is_a<Value, std::shared_ptr>) {
            using Held = std::remove_const_t<typename Value::element_type>;
            if (transfer_count(value != nullptr) == 0) return;
            if (!value) value = std::make_shared<Held>();
            walk(const_cast<Held&>(*value));
        } else if constexpr (is_a<Value, Shared>) {
            auto held = *value;
            walk(held);
            if (written_ == nullptr) value = held;
        } else if constexpr (is_a<Value, std::variant>) {
            walk_alternative<0>(value, transfer_count(value.index()));
        } else if constexpr (is_a<Value, std::pair>) {
            (*this)(value.first, value.second);
        } else if constexpr (is_a<Value, std::map>) {
            std::vector<std::pair<typename Value::key_type, typename Value::mapped_type>> items(value.begin(),
                                                                                                value.end());
            walk(items);
            value.insert(items.begin(), items.end());
        } else if constexpr (is_plain<Value>) {
            transfer(&value, sizeof value);
        } else if constexpr (std::ranges::range<Value>) {
            walk_list(value);
        } else {
            visit_members(value, *this);
        }
    }

    template <typename List>
    void walk_list(List& list) {
        list.resize(transfer_count(list.size()));
        if constexpr (is_plain<typename List::value_type>) {
            transfer(list.data(), list.size() * sizeof list[0]);
        } else {
            for (auto& item : list) walk(item);
        }
    }

    template <std::size_t index, typename Variant>
    void walk_alternative(Variant& value, std::size_t held) {
        if constexpr (index < std::variant_size_v<Variant>) {
            if (held != index) return walk_alternative<index + 1>(value, held);
            walk(value.index() == index ? std::get<index>(value) : value.template emplace<index>());
        }
    }

    template <typename Value>
    static constexpr bool is_plain = std::is_trivially_copyable_v<Value> && !holds_views<Value>;

    std::string* written_;
    std::string_view unread_;
};

template <typename Value>
std::string encode(Value value) {
    std::string bytes;
    Codec::writer(bytes)(value);
    return bytes;
}

/// Only for bytes that this program encoded.
template <typename Value>
Value decode(std::string_view bytes) {
    Value value{};
    Codec::reader(bytes)(value);
    return value;
}

}  // namespace vpu::wire
