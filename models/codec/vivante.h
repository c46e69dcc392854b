#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "models/codec/codec.h"

// Vivante's v8 weight stream: a Huffman symbol gives the class of each value, and a payload the rest. A
// buffer here is a header and one core's stream of one kernel, without biases. docs/how-to/weights.md lists
// what public sources leave open; those places are marked "Open".
namespace vpu::vivante {

constexpr std::size_t header_bytes = 64;
constexpr int version = 1;
constexpr std::size_t max_runs = 18;
constexpr int longest_run = 256;

/// The stream begins with the number of kernels, as two ordinary values.
constexpr std::array<std::uint8_t, 2> kernel_count{1, 0};

/// A class is the bit length of a magnitude, but with zero runs these three mean something else.
constexpr int common_run_class = 0;
constexpr int raw_class = 7;
constexpr int other_run_class = 8;

/// Open: we take `common_run_class` to pick among this many first entries, and the other among the rest.
constexpr std::size_t common_runs = 2;

/// What the header says about the stream.
struct CodeBook {
    std::array<std::uint8_t, 8> classes{};  ///< of each symbol
    std::vector<int> runs;  ///< lengths; empty turns zero runs off. Open: each is stored less one
    std::uint8_t bias = 0;  ///< is taken off every value. Open: we keep the zero point here

    [[nodiscard]] bool is_run(int value_class) const {
        return !runs.empty() && (value_class == common_run_class || value_class == other_run_class);
    }

    [[nodiscard]] int payload_bits(int value_class) const {
        if (!runs.empty() && value_class == raw_class) return 8;
        if (value_class != other_run_class) return std::max(value_class, 1);
        return runs.size() <= common_runs + 2
                   ? 1
                   : static_cast<int>(std::bit_width(runs.size() - common_runs - 1));
    }
};

/// A symbol's code is a 3-bit field, and after `escape` a 2-bit one.
struct Code {
    std::uint8_t first = 0, second = 0;
    bool has_spare_bit = false;  ///< the top bit of its last field holds bit 0 of the payload
};

constexpr std::uint8_t escape = 2;
constexpr std::array<Code, 8> codes{
    {{0, 0, true}, {1, 0, true}, {7}, {3}, {6}, {escape, 1, true}, {escape, 2}, {escape, 0}}};

/// The codes of the two pairs that drain the pipeline, if a value was added to fill the last pair.
constexpr std::uint8_t drain_after_filler = 4;

/// The book that makes the shortest stream, of a few that are tried.
CodeBook choose_book(Bytes bytes);

/// With zero runs, the book must have `raw_class` and a run of 1; without, every class from 0 to 7.
std::vector<std::uint8_t> encode(Bytes bytes, const CodeBook& book);
std::vector<std::uint8_t> decode(Bytes stream, std::uint64_t expanded_bytes, const FieldSink& sink);

/// A value or a run of zeros, before its class becomes a symbol.
struct Token {
    std::uint8_t value_class = 0, payload = 0;
};

/// Of a value from which the bias is taken off.
Token token_of(std::uint8_t value, bool with_runs);

/// The entry of the longest run in the book that is at most `zeros`.
std::size_t longest_run_within(const CodeBook& book, std::uint64_t zeros);

}  // namespace vpu::vivante
