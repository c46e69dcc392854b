#include "models/codec/bit_stream.h"
#include "models/codec/vivante.h"

namespace vpu::vivante {
namespace {

CodeBook read_header(BitReader& reader) {
    for (const char* flag : {"precode", "bit16", "fp16"}) {
        if (reader.read(flag, 1) != 0) reader.reject(fmt::format("its flag '{}' is not modelled", flag));
    }
    reader.read("reserved", 1);
    if (reader.read("version", 4) != version) reader.reject("its version is not 1");

    CodeBook book;
    const std::size_t runs = reader.read("run_length_size", 8);
    if (runs > max_runs) reader.reject(fmt::format("its table has {} runs, of {} at most", runs, max_runs));
    for (std::size_t entry = 0; entry < max_runs; ++entry) {
        const std::uint32_t stored = reader.read("run_length_table", 8, [&](std::uint32_t value) {
            return entry < runs ? fmt::format("a run of {}", value + 1) : "unused";
        });
        if (entry < runs) book.runs.push_back(static_cast<int>(stored) + 1);
    }
    for (std::size_t symbol = 0; symbol < book.classes.size(); ++symbol) {
        const std::uint32_t value_class = reader.read(
            "symbol_map", 4, [&](std::uint32_t) { return fmt::format("the class of symbol {}", symbol); });
        if (static_cast<int>(value_class) > (runs > 0 ? other_run_class : raw_class))
            reader.reject(fmt::format("there is no class {}", value_class));
        book.classes.at(symbol) = value_class;
    }
    const std::uint32_t bias = reader.read("avg_bias", 16);
    if (bias > UINT8_MAX) reader.reject("its bias has more than 8 bits");
    book.bias = bias;
    reader.read("reserved", 16);

    const std::uint32_t stream_bits = reader.read("stream_size", 32, [](std::uint32_t) { return "bits"; });
    while (reader.position() < 8 * header_bytes) {
        if (reader.read("stream_size", 32, [](std::uint32_t) { return "of another core"; }) != 0)
            reader.reject("streams for several cores are not modelled");
    }
    reader.end_after(stream_bits);
    return book;
}

/// The inverse of the encoder's `PairWriter`.
class PairReader {
public:
    PairReader(Bytes stream, std::uint64_t expanded_bytes, const FieldSink& sink)
        : reader_(WeightCodec::vivante, stream, sink),
          book_(read_header(reader_)),
          expanded_bytes_(expanded_bytes) {}

    std::vector<std::uint8_t> read_stream() {
        std::array<std::array<Code, 2>, 3> stages{};
        for (std::uint64_t step = 0; step < 3 || !reader_.at_end(); ++step) {
            stages = {{{}, stages[0], stages[1]}};
            for (Code& code : stages[0]) code.first = reader_.read("code", 3, explain_code);
            for (Code& code : stages[1]) {
                if (code.first == escape) code.second = reader_.read("second code", 2, explain_second_code);
            }
            if (step < 2) continue;
            for (const Code& code : stages[2]) read_payload(code, step == 2);
        }
        if (stages[0][0].first == drain_after_filler && !bytes_.empty()) bytes_.pop_back();
        reader_.require_size(bytes_.size(), expanded_bytes_);
        return std::move(bytes_);
    }

private:
    /// The inverse of `codes`.
    static int symbol_of(const Code& code) {
        static constexpr std::array by_first{0, 1, -1, 3, 0, 1, 4, 2};
        static constexpr std::array by_second{7, 5, 6, 5};
        return code.first == escape ? by_second.at(code.second) : by_first.at(code.first);
    }

    static std::string explain_code(std::uint8_t first) {
        return first == escape ? "escape" : fmt::format("symbol {}", symbol_of({first}));
    }

    static std::string explain_second_code(std::uint8_t second) {
        return fmt::format("symbol {}", symbol_of({escape, second}));
    }

    [[nodiscard]] std::uint8_t byte_of(int value_class, std::uint32_t payload) const {
        const bool with_runs = !book_.runs.empty();
        if (with_runs && value_class == raw_class) return payload + book_.bias;
        const std::uint32_t magnitude = (1U << value_class >> 1) + (payload >> 1);
        return ((payload & 1) == 0 ? magnitude : ~magnitude + (with_runs ? 1 : 0)) + book_.bias;
    }

    [[nodiscard]] int run_of(int value_class, std::uint32_t payload) const {
        const std::size_t entry = payload + (value_class == other_run_class ? common_runs : 0);
        if (entry >= book_.runs.size()) reader_.reject(fmt::format("its table has no run {}", entry));
        return book_.runs[entry];
    }

    void read_payload(const Code& code, bool is_kernel_count) {
        const int symbol = symbol_of(code);
        const int value_class = book_.classes.at(symbol);
        const int spare_bits = codes.at(symbol).has_spare_bit ? 1 : 0;
        const std::uint32_t spare = (code.first == escape ? code.second >> 1 : code.first >> 2) & spare_bits;
        const auto whole = [&](std::uint32_t rest) { return rest << spare_bits | spare; };
        const bool is_run = book_.is_run(value_class);
        if (is_run && is_kernel_count) reader_.reject("its kernel count is a run");

        const std::uint32_t payload = whole(
            reader_.read("payload", book_.payload_bits(value_class) - spare_bits, [&](std::uint32_t rest) {
                if (is_run) return fmt::format("a run of {}", run_of(value_class, whole(rest)));
                const std::uint8_t byte = byte_of(value_class, whole(rest));
                return is_kernel_count ? fmt::format("a byte of the kernel count is {}", byte)
                                       : fmt::format("byte {} is {:#04x}", bytes_.size(), byte);
            }));
        if (is_kernel_count) return;

        // One byte too many may be the filler.
        const int count = is_run ? run_of(value_class, payload) : 1;
        reader_.require_room(bytes_.size() + count - 1, expanded_bytes_);
        if (is_run) {
            bytes_.insert(bytes_.end(), count, book_.bias);
        } else {
            bytes_.push_back(byte_of(value_class, payload));
        }
    }

    BitReader reader_;
    CodeBook book_;
    std::uint64_t expanded_bytes_;
    std::vector<std::uint8_t> bytes_;
};

}  // namespace

std::vector<std::uint8_t> decode(Bytes stream, std::uint64_t expanded_bytes, const FieldSink& sink) {
    return PairReader(stream, expanded_bytes, sink).read_stream();
}

}  // namespace vpu::vivante
