#include "models/isa/attribute_stream.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "models/support/error.h"

namespace vpu::kernels {

void AttributeStream::raw(void* field, std::size_t size) {
    if (written_ != nullptr) {
        const auto* bytes = static_cast<const std::uint8_t*>(field);
        written_->insert(written_->end(), bytes, bytes + size);
        return;
    }
    if (knows_end_ && size > bytes_left()) refuse("its attributes are shorter than those that are modelled");
    const Bytes bytes = (*read_)(next_, size);
    if (bytes.size() != size) refuse("its attributes at {:#x} are outside memory", next_);
    std::memcpy(field, bytes.data(), size);
    next_ += size;
}

void AttributeStream::list(Integers& values, std::int64_t length, bool may_be_dynamic) {
    if (length < 0 || length > ShaveTensor::max_rank) refuse("its attributes have a list of {} axes", length);
    values.resize(length);
    for (std::int64_t& value : values) {
        (*this)(value);
        if (may_be_dynamic && value == INT64_MIN) value = 0;
        // Lists hold axes, sizes and offsets, which kernels add and multiply.
        if (value != static_cast<std::int32_t>(value))
            refuse("its attributes have a size or axis of {}", value);
    }
}

void AttributeStream::counted_list(Integers& values) {
    std::int64_t length = std::ssize(values);
    (*this)(length);
    list(values, length);
}

void AttributeStream::marker(std::int64_t value) {
    std::int64_t found = value;
    (*this)(found);
    if (found != value)
        refuse("its attributes hold {:#x} where {:#x} is the only form modelled", found, value);
}

bool AttributeStream::optional_marker(std::int64_t value) {
    std::int64_t found = value;
    (*this)(found);
    if (found != value) next_ -= sizeof found;
    return found == value;
}

void AttributeStream::require_end(bool moves_own_data) const {
    const std::size_t transfer_bytes = moves_own_data ? 40 : 0;
    const Bytes rest =
        bytes_left() > transfer_bytes ? (*read_)(next_, bytes_left() - transfer_bytes) : Bytes();
    if (std::ranges::any_of(rest, std::identity()))
        refuse("its last {} bytes of attributes, {:02x}, are not modelled", rest.size(),
               fmt::join(rest.first(std::min<std::size_t>(rest.size(), 64)), ""));
}

}  // namespace vpu::kernels
