#include <bit>

#include "models/codec/bit_stream.h"
#include "models/codec/bitcompactor.h"
#include "models/isa/traits.h"

namespace vpu::bitcompactor {
namespace {

constexpr std::array type_names{"end of stream", "short last block", "raw block", "compressed block"};
constexpr std::array mode_names{
    "plain",   "zigzag", "zigzag plus offset", "plus offset", "zigzag plus previous block", "unknown",
    "unknown", "unknown"};

class BlockDecoder {
public:
    BlockDecoder(Bytes stream, std::uint64_t expanded_bytes, Platform platform, const FieldSink& sink)
        : reader_(WeightCodec::bitcompactor, stream, sink),
          expanded_bytes_(expanded_bytes),
          byte_aligned_(traits(platform).has_aligned_codec) {}

    std::vector<std::uint8_t> read_stream() {
        for (;;) {
            switch (static_cast<BlockType>(
                reader_.read("type", 2, [](std::uint32_t type) { return type_names.at(type); }))) {
                case BlockType::end:
                    reader_.require_size(bytes_.size(), expanded_bytes_);
                    return std::move(bytes_);
                case BlockType::last: read_raw(reader_.read("length", 6)); break;
                case BlockType::raw: read_raw(block_bytes); break;
                case BlockType::compressed: read_compressed(); break;
            }
        }
    }

private:
    void skip_padding() {
        if (byte_aligned_) reader_.skip_to_byte();
    }

    void read_raw(std::size_t count) {
        reader_.require_room(bytes_.size() + count, expanded_bytes_);
        skip_padding();
        for (std::size_t i = 0; i < count; ++i) bytes_.push_back(reader_.read("byte", 8));
    }

    Mode read_mode() {
        const std::uint32_t code =
            reader_.read("mode", 3, [](std::uint32_t value) { return mode_names.at(value); });
        const auto mode = static_cast<Mode>(code);
        if (mode > (byte_aligned_ ? Mode::previous_block : Mode::offset))
            reader_.reject(fmt::format("mode {} is not modelled", code));
        if (mode == Mode::previous_block && bytes_.size() < block_bytes)
            reader_.reject("its first block refers to a block before it");
        return mode;
    }

    void read_compressed() {
        reader_.require_room(bytes_.size() + block_bytes, expanded_bytes_);
        const Mode mode = read_mode();
        const auto width_code = static_cast<int>(reader_.read("width", 3));
        const int width = width_code == 0 ? 8 : width_code;
        const bool is_dual = reader_.read("dual", 2) != 0;
        const auto payload_bits = static_cast<int>(is_dual ? reader_.read("payload bits", 10) : 0);
        skip_padding();
        const std::uint8_t offset = has_offset(mode) ? reader_.read("offset", 8) : 0;

        std::uint64_t bitmap = 0;
        if (is_dual) {
            bitmap = reader_.read("bitmap low", 32);
            bitmap |= std::uint64_t{reader_.read("bitmap high", 32)} << 32;
            if (payload_bits != int{block_bytes} * width + std::popcount(bitmap) * (8 - width))
                reader_.reject("a block's length disagrees with its bitmap");
        }

        const auto expand = [&](std::uint32_t symbol) -> std::uint8_t {
            const std::uint32_t difference = is_zigzag(mode) ? symbol >> 1 ^ (symbol & 1) * 0xFF : symbol;
            return difference + (mode == Mode::previous_block ? bytes_[bytes_.size() - block_bytes] : offset);
        };
        const auto explain = [&](std::uint32_t symbol) {
            return fmt::format("byte {} is {:#04x}", bytes_.size(), expand(symbol));
        };
        for (std::size_t i = 0; i < block_bytes; ++i)
            bytes_.push_back(expand(reader_.read("symbol", (bitmap >> i & 1) != 0 ? 8 : width, explain)));
        skip_padding();
    }

    BitReader reader_;
    std::uint64_t expanded_bytes_;
    bool byte_aligned_;
    std::vector<std::uint8_t> bytes_;
};

}  // namespace

std::vector<std::uint8_t> decode(Bytes stream, std::uint64_t expanded_bytes, Platform platform,
                                 const FieldSink& sink) {
    return BlockDecoder(stream, expanded_bytes, platform, sink).read_stream();
}

}  // namespace vpu::bitcompactor
