#pragma once

#include <array>

#include "models/codec/codec.h"

// Intel's BitCompactor: blocks of 64 bytes, each as its differences from a prediction, in as few bits as they
// need.
namespace vpu::bitcompactor {

constexpr std::size_t block_bytes = 64;
using Block = std::array<std::uint8_t, block_bytes>;

enum class BlockType : std::uint8_t { end, last, raw, compressed };
enum class Mode : std::uint8_t { plain, zigzag, zigzag_offset, offset, previous_block };

constexpr bool has_offset(Mode mode) { return mode == Mode::zigzag_offset || mode == Mode::offset; }
constexpr bool is_zigzag(Mode mode) { return mode != Mode::plain && mode != Mode::offset; }

std::vector<std::uint8_t> encode(Bytes bytes, Platform platform);
std::vector<std::uint8_t> decode(Bytes stream, std::uint64_t expanded_bytes, Platform platform,
                                 const FieldSink& sink);

/// The fp16 mode turns every 64 values into a block of low bytes and one of high bytes. Each is shifted left
/// and takes the other's top bit, so that the second block holds the exponents. A shorter rest stays as it
/// is.
void split_halves(std::span<std::uint8_t> bytes);
void join_halves(std::span<std::uint8_t> bytes);

}  // namespace vpu::bitcompactor
