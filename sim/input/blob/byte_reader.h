#pragma once

#include <cstring>
#include <string>
#include <string_view>

#include "models/support/units.h"
#include "sim/io/user_text.h"

// Checked access to bytes that nobody vouches for. `what` names the thing in the refusal.
namespace vpu {

Bytes slice(Bytes bytes, std::uint64_t offset, std::uint64_t size, std::string_view what);
Bytes slice_array(Bytes bytes, std::uint64_t offset, std::uint64_t count, std::uint64_t element_bytes,
                  std::string_view what);

template <typename Value>
Value read_at(Bytes bytes, std::uint64_t offset, std::string_view what) {
    Value value;
    std::memcpy(&value, slice(bytes, offset, sizeof value, what).data(), sizeof value);
    return value;
}

inline std::string_view as_text(Bytes bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline Bytes as_bytes(std::string_view text) {
    return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

/// Reads fields that follow one another.
class ByteReader {
public:
    ByteReader(Bytes bytes, std::string_view what) : bytes_(bytes), what_(what) {}

    Bytes take(std::uint64_t count, std::uint64_t element_bytes = 1) {
        const Bytes taken = slice_array(bytes_, position_, count, element_bytes, what_);
        position_ += taken.size();
        return taken;
    }

    template <typename Value>
    Value next() {
        return read_at<Value>(take(sizeof(Value)), 0, what_);
    }

    [[nodiscard]] Bytes rest() const { return bytes_.subspan(position_); }

private:
    Bytes bytes_;
    std::string_view what_;
    std::uint64_t position_ = 0;
};

}  // namespace vpu
