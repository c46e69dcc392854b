#include "sim/input/blob/byte_reader.h"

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

}  // namespace vpu
