#pragma once

#include <string_view>
#include <vector>

#include "models/isa/address_map.h"
#include "models/isa/barrier_fields.h"
#include "models/support/error.h"

namespace vpu {

/// Fills a record through the fields that the decoders read. Refuses a value that its field cannot hold.
class RecordWriter {
public:
    RecordWriter(std::size_t bytes, std::string_view what) : bytes_(bytes), what_(what) {}

    template <typename Integer>
    void set(const Field& field, Integer value) {
        if (static_cast<std::uint64_t>(value) > field.mask())
            does_not_fit(field, static_cast<std::int64_t>(value));
        field.write(bytes_, static_cast<std::uint64_t>(value));
    }

    void set_signed(const Field& field, std::int64_t value) {
        field.write(bytes_, static_cast<std::uint64_t>(value));
        if (field.signed_value(bytes_) != value) does_not_fit(field, value);
    }

    void set_float(const Field& field, float value) { set(field, std::bit_cast<std::uint32_t>(value)); }

    /// For a field that counts in steps of `unit` bytes.
    void set_in_units(const Field& field, std::uint32_t bytes, std::uint32_t unit) {
        if (bytes % unit != 0) refuse("{} needs a multiple of {} bytes, and got {}", what_, unit, bytes);
        set(field, bytes / unit);
    }

    void set_barriers(const BarrierFields& fields, const TaskBarriers& barriers) {
        set(fields.wait, barriers.wait.low);
        set(fields.wait_high, barriers.wait.high);
        set(fields.post, barriers.post.low);
        set(fields.post_high, barriers.post.high);
    }

    [[nodiscard]] std::vector<std::uint8_t> take() { return std::move(bytes_); }

private:
    [[noreturn]] void does_not_fit(const Field& field, std::int64_t value) const {
        refuse("{} cannot hold {} in its {} bits at byte {}, bit {}", what_, value, field.width, field.byte,
               field.bit);
    }

    std::vector<std::uint8_t> bytes_;
    std::string_view what_;
};

}  // namespace vpu
