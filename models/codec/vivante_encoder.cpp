#include <algorithm>
#include <utility>

#include "models/codec/bit_stream.h"
#include "models/codec/vivante.h"

namespace vpu::vivante {
namespace {

/// A token as it goes into the stream.
struct CodedToken {
    std::uint8_t first = 0, second = 0, payload = 0, payload_bits = 0;
};

/// Values go in pairs, three stages deep: a step holds the first fields of one pair, the second fields of the
/// pair before, and the payloads of the one before that.
class PairWriter {
public:
    explicit PairWriter(const CodeBook& book) : book_(book) {
        for (std::size_t value = 0; value < values_.size(); ++value) {
            Token token = token_of(value, !book.runs.empty());
            if (std::ranges::count(book.classes, token.value_class) == 0)
                token = {raw_class, static_cast<std::uint8_t>(value)};
            values_[value] = coded(token);
        }
        for (std::size_t entry = 0; entry < book.runs.size(); ++entry) {
            runs_.push_back(
                coded(entry < common_runs
                          ? Token{common_run_class, static_cast<std::uint8_t>(entry)}
                          : Token{other_run_class, static_cast<std::uint8_t>(entry - common_runs)}));
        }
    }

    void write_value(std::uint8_t byte) { push(values_[static_cast<std::uint8_t>(byte - book_.bias)]); }

    void write_zeros(std::uint64_t zeros) {
        while (zeros > 0) {
            const std::size_t entry = longest_run_within(book_, zeros);
            push(runs_[entry]);
            zeros -= book_.runs[entry];
        }
    }

    BitWriter& drain() {
        const bool needs_filler = is_half_full_;
        if (needs_filler) push(values_[0]);
        for (int i = 0; i < 4; ++i) push({.first = needs_filler ? drain_after_filler : std::uint8_t{0}});
        return writer_;
    }

private:
    [[nodiscard]] CodedToken coded(Token token) const {
        const Code& code =
            codes.at(std::ranges::find(book_.classes, token.value_class) - book_.classes.begin());
        CodedToken fields{code.first, code.second, token.payload,
                          static_cast<std::uint8_t>(book_.payload_bits(token.value_class))};
        if (code.has_spare_bit) {
            if (code.first == escape) {
                fields.second |= (token.payload & 1) << 1;
            } else {
                fields.first |= (token.payload & 1) << 2;
            }
            fields.payload >>= 1;
            --fields.payload_bits;
        }
        return fields;
    }

    void push(CodedToken token) {
        stages_[0][is_half_full_ ? 1 : 0] = token;
        is_half_full_ = !is_half_full_;
        if (is_half_full_) return;
        for (const CodedToken& each : stages_[0]) writer_.write(each.first, 3);
        for (const CodedToken& each : stages_[1]) writer_.write(each.second, each.first == escape ? 2 : 0);
        for (const CodedToken& each : stages_[2]) writer_.write(each.payload, each.payload_bits);
        stages_[2] = stages_[1];
        stages_[1] = stages_[0];
    }

    const CodeBook& book_;
    std::array<CodedToken, 256> values_{};
    std::vector<CodedToken> runs_;
    std::array<std::array<CodedToken, 2>, 3> stages_{};
    bool is_half_full_ = false;
    BitWriter writer_;
};

std::vector<std::uint8_t> header_of(const CodeBook& book, std::uint32_t stream_bits) {
    BitWriter writer;
    writer.write(version << 4, 8);
    writer.write(book.runs.size(), 8);
    for (std::size_t entry = 0; entry < max_runs; ++entry)
        writer.write(entry < book.runs.size() ? book.runs[entry] - 1 : 0, 8);
    for (const std::uint8_t value_class : book.classes) writer.write(value_class, 4);
    writer.write(book.bias, 32);
    writer.write(stream_bits, 32);
    return writer.finish(header_bytes);
}

}  // namespace

Token token_of(std::uint8_t value, bool with_runs) {
    const int sign = value >> 7;
    const std::uint8_t magnitude = sign == 0 ? value : ~(value - (with_runs ? 1 : 0));
    const auto bits = static_cast<std::uint8_t>(std::bit_width(magnitude));
    if (with_runs && (bits == 0 || bits >= raw_class)) return {raw_class, value};
    return {bits, static_cast<std::uint8_t>((magnitude - std::bit_floor(magnitude)) << 1 | sign)};
}

std::size_t longest_run_within(const CodeBook& book, std::uint64_t zeros) {
    const auto usable = [&](int run) { return static_cast<std::uint64_t>(run) <= zeros ? run : 0; };
    return std::ranges::max_element(book.runs, {}, usable) - book.runs.begin();
}

std::vector<std::uint8_t> encode(Bytes bytes, const CodeBook& book) {
    PairWriter pairs(book);
    for (const std::uint8_t byte : kernel_count) pairs.write_value(byte);
    std::uint64_t zeros = 0;
    for (std::size_t i = 0; i < bytes.size(); ++i) {
        // As in the vendor's buffer, no run includes the last value.
        if (!book.runs.empty() && bytes[i] == book.bias && i + 1 < bytes.size()) {
            ++zeros;
        } else {
            pairs.write_zeros(std::exchange(zeros, 0));
            pairs.write_value(bytes[i]);
        }
    }

    BitWriter& writer = pairs.drain();
    if (writer.position() > UINT32_MAX) refuse("{} bytes are too many for one vivante stream", bytes.size());
    std::vector<std::uint8_t> buffer = header_of(book, writer.position());
    const std::vector<std::uint8_t> stream = writer.finish(header_bytes);
    buffer.insert(buffer.end(), stream.begin(), stream.end());
    return buffer;
}

}  // namespace vpu::vivante
