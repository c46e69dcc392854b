#include "sim/io/wire.h"

#include <set>
#include <stdexcept>

namespace vpu::wire {

void Codec::transfer(void* data, std::size_t size) {
    if (written_ != nullptr) {
        written_->append(static_cast<const char*>(data), size);
    } else if (size > unread_.size()) {
        throw std::logic_error("a message is shorter than its type");
    } else if (size > 0) {
        unread_.remove_prefix(unread_.copy(static_cast<char*>(data), size));
    }
}

std::size_t Codec::transfer_count(std::size_t count) {
    transfer(&count, sizeof count);
    return count;
}

void Codec::walk(std::string_view& text) {
    static std::set<std::string> kept;
    std::string copy(text);
    walk(copy);
    if (written_ == nullptr) text = *kept.insert(std::move(copy)).first;
}

}  // namespace vpu::wire
