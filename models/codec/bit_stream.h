#pragma once

#include <algorithm>
#include <cstring>

#include "models/codec/codec.h"
#include "models/support/error.h"

// Both codecs pack bits from the least significant one of the first byte.
namespace vpu {

class BitWriter {
public:
    /// `value` must fit in `bits`, which is at most 32.
    void write(std::uint32_t value, int bits) {
        pending_ |= std::uint64_t{value} << pending_bits_;
        pending_bits_ += bits;
        if (pending_bits_ >= 32) flush(4);
    }

    void pad_to(std::uint64_t multiple_bits) {
        for (auto left = align_up(position(), multiple_bits) - position(); left > 0;) {
            const auto bits = std::min<std::uint64_t>(left, 32);
            write(0, static_cast<int>(bits));
            left -= bits;
        }
    }

    [[nodiscard]] std::uint64_t position() const { return bytes_.size() * 8 + pending_bits_; }

    std::vector<std::uint8_t> finish(std::uint64_t multiple_bytes) {
        pad_to(multiple_bytes * 8);
        flush(pending_bits_ / 8);
        return std::move(bytes_);
    }

private:
    void flush(int bytes) {
        for (int i = 0; i < bytes; ++i) bytes_.push_back(static_cast<std::uint8_t>(pending_ >> 8 * i));
        pending_ >>= 8 * bytes;
        pending_bits_ -= 8 * bytes;
    }

    std::vector<std::uint8_t> bytes_;
    std::uint64_t pending_ = 0;
    int pending_bits_ = 0;
};

/// Reads named fields, and refuses to read past the end.
class BitReader {
public:
    BitReader(WeightCodec codec, Bytes stream, const FieldSink& sink)
        : codec_(codec), stream_(stream), sink_(sink), end_(stream.size() * 8) {}

    /// At most 32 bits. `explain` turns the value into words, and is called only if there is a sink.
    template <typename Explain>
    std::uint32_t read(std::string_view field, int bits, const Explain& explain) {
        if (position_ + bits > end_) reject(fmt::format("it ends inside the field '{}'", field));
        const std::size_t byte = position_ / 8;
        std::uint64_t word = 0;
        if (byte + sizeof word <= stream_.size()) {
            std::memcpy(&word, &stream_[byte], sizeof word);
        } else if (bits > 0) {
            std::memcpy(&word, &stream_[byte], stream_.size() - byte);
        }
        const auto value = static_cast<std::uint32_t>(word >> position_ % 8 & ((1ULL << bits) - 1));
        if (sink_) sink_({position_, bits, field, value, std::string(explain(value))});
        position_ += bits;
        return value;
    }

    std::uint32_t read(std::string_view field, int bits) {
        return read(field, bits, [](std::uint32_t) { return ""; });
    }

    void skip_to_byte() {
        if (position_ % 8 != 0) read("padding", static_cast<int>(8 - position_ % 8));
    }

    void end_after(std::uint64_t bits) {
        if (bits > end_ - position_)
            reject(fmt::format("it promises {} bits and holds {}", bits, end_ - position_));
        end_ = position_ + bits;
    }

    [[nodiscard]] std::uint64_t position() const { return position_; }
    [[nodiscard]] bool at_end() const { return position_ == end_; }

    [[noreturn]] void reject(std::string_view why) const {
        refuse("the {} stream cannot be expanded at bit {}: {}", name(codec_), position_, why);
    }

    /// Decoders call the first before their output grows, and the second at the end.
    void require_room(std::uint64_t bytes, std::uint64_t expanded_bytes) const {
        if (bytes > expanded_bytes)
            reject(fmt::format("it holds more than the {} bytes expected", expanded_bytes));
    }

    void require_size(std::uint64_t bytes, std::uint64_t expanded_bytes) const {
        if (bytes != expanded_bytes)
            reject(fmt::format("it holds {} bytes, not the {} expected", bytes, expanded_bytes));
    }

private:
    WeightCodec codec_;
    Bytes stream_;
    const FieldSink& sink_;
    std::uint64_t position_ = 0, end_;
};

}  // namespace vpu
