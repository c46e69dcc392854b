#include "models/isa/data_type.h"

#include <array>

namespace vpu {

std::string_view name(DataType type) {
    static constexpr std::array names{"unknown", "f32", "f16", "bf16", "f8e4m3", "i64",    "u64",
                                      "i32",     "u32", "i16", "u16",  "i8",     "u8",     "i4",
                                      "u4",      "nf4", "i2",  "u2",   "u1",     "f8e5m2", "f64"};
    return names.at(static_cast<std::size_t>(type));
}

}  // namespace vpu
