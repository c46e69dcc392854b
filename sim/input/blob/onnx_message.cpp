#include "sim/input/blob/onnx_message.h"

#include <cstring>
#include <protozero/pbf_reader.hpp>

#include "models/support/error.h"

namespace vpu {
namespace {

[[noreturn]] void refuse_damage() { refuse("it is not an ONNX model, or it is truncated or corrupt"); }

}  // namespace

OnnxMessage::OnnxMessage(std::string_view bytes) {
    using enum protozero::pbf_wire_type;
    try {
        for (protozero::pbf_reader reader(bytes.data(), bytes.size()); reader.next();) {
            Entry& entry = entries_.emplace_back();
            entry.number = static_cast<int>(reader.tag());
            switch (reader.wire_type()) {
                case varint: entry.bits = reader.get_uint64(); break;
                case fixed32: entry.bits = reader.get_fixed32(); break;
                case fixed64: entry.bits = reader.get_fixed64(); break;
                default:
                    const protozero::data_view view = reader.get_view();
                    entry.delimited = true;
                    entry.bytes = {view.data(), view.size()};
            }
        }
    } catch (const protozero::exception&) {
        refuse_damage();
    }
}

const OnnxMessage::Entry* OnnxMessage::last(int number) const {
    for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
        if (entry->number == number) return &*entry;
    }
    return nullptr;
}

std::int64_t OnnxMessage::integer(int number) const {
    const Entry* entry = last(number);
    return entry != nullptr ? static_cast<std::int64_t>(entry->bits) : 0;
}

std::string_view OnnxMessage::text(int number) const {
    const Entry* entry = last(number);
    return entry != nullptr ? entry->bytes : std::string_view();
}

std::vector<std::string_view> OnnxMessage::texts(int number) const {
    std::vector<std::string_view> found;
    for (const Entry& entry : entries_) {
        if (entry.number == number) found.push_back(entry.bytes);
    }
    return found;
}

std::vector<std::int64_t> OnnxMessage::integers(int number) const {
    std::vector<std::int64_t> found;
    try {
        for (const Entry& entry : entries_) {
            if (entry.number != number) continue;
            if (!entry.delimited) found.push_back(static_cast<std::int64_t>(entry.bits));
            const char* end = entry.bytes.data() + entry.bytes.size();
            for (const char* next = entry.bytes.data(); next != end;)
                found.push_back(static_cast<std::int64_t>(protozero::decode_varint(&next, end)));
        }
    } catch (const protozero::exception&) {
        refuse_damage();
    }
    return found;
}

template <typename Real>
std::vector<float> OnnxMessage::reals(int number) const {
    std::vector<float> found;
    const auto add = [&](const void* bytes) {
        Real value{};
        std::memcpy(&value, bytes, sizeof value);
        found.push_back(static_cast<float>(value));
    };
    for (const Entry& entry : entries_) {
        if (entry.number != number) continue;
        if (!entry.delimited) add(&entry.bits);
        if (entry.bytes.size() % sizeof(Real) != 0) refuse_damage();
        for (std::size_t at = 0; at < entry.bytes.size(); at += sizeof(Real)) add(entry.bytes.data() + at);
    }
    return found;
}

template std::vector<float> OnnxMessage::reals<float>(int) const;
template std::vector<float> OnnxMessage::reals<double>(int) const;

}  // namespace vpu
