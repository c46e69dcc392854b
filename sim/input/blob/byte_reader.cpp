#include "sim/input/blob/byte_reader.h"

#include <flatbuffers/util.h>
#include <fmt/core.h>

#include "models/support/error.h"

namespace vpu {

Bytes slice(Bytes bytes, std::uint64_t offset, std::uint64_t size, std::string_view what) {
    if (offset > bytes.size() || size > bytes.size() - offset) {
        refuse("truncated or corrupt: {} needs {} bytes at offset {}, but the data ends at {}", what, size,
               offset, bytes.size());
    }
    return bytes.subspan(offset, size);
}

Bytes slice_array(Bytes bytes, std::uint64_t offset, std::uint64_t count, std::uint64_t element_bytes,
                  std::string_view what) {
    std::uint64_t size = 0;
    if (__builtin_mul_overflow(count, element_bytes, &size)) {
        refuse("corrupt: {} claims {} entries of {} bytes at offset {}", what, count, element_bytes, offset);
    }
    return slice(bytes, offset, size, what);
}

std::string sanitised(std::string_view text) {
    const std::string terminated(text.substr(0, text.find('\0')));
    std::string result;
    for (const char* at = terminated.c_str(); *at != '\0';) {
        const char* next = at;
        const int code = flatbuffers::FromUTF8(&next);
        if (code < 0x20 || (code >= 0x7F && code < 0xA0)) {
            result += fmt::format("\\x{:02x}", static_cast<std::uint8_t>(*at++));
        } else {
            result.append(at, next);
            at = next;
        }
    }
    return result;
}

}  // namespace vpu
