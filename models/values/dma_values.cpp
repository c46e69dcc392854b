#include "models/values/dma_values.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "models/support/error.h"
#include "models/values/float16.h"
#include "models/values/float16_runs.h"

namespace vpu {
namespace {

/// A position in one side of a transfer.
template <typename Byte>
class StreamCursor {
public:
    /// `memory` is the range that `DmaStream::bounds` gives.
    StreamCursor(const DmaStream& stream, std::span<Byte> memory)
        : stream_(stream),
          memory_(memory),
          run_start_(stream.at.offset - stream.bounds().first),
          run_bytes_(stream.run_bytes) {
        for (; first_loop_ < stream.loops.size() && run_bytes_ < stream.contiguous_bytes(); ++first_loop_)
            run_bytes_ *= stream.loops.at(first_loop_).count;
    }

    [[nodiscard]] Bytes memory() const { return memory_; }

    /// Only from the start.
    void skip(std::uint64_t bytes) {
        taken_ = bytes % run_bytes_;
        for (std::uint64_t i = first_loop_, runs = bytes / run_bytes_; runs != 0;
             runs /= stream_.loops.at(i++).count) {
            steps_.at(i) = runs % stream_.loops.at(i).count;
            run_start_ += std::int64_t{stream_.loops.at(i).stride_bytes} * steps_.at(i);
        }
    }

    /// The next contiguous bytes, at most `limit` of them.
    std::span<Byte> take(std::uint64_t limit) {
        if (taken_ == run_bytes_) start_next_run();
        const auto piece = memory_.subspan(run_start_ + taken_, std::min(limit, run_bytes_ - taken_));
        taken_ += piece.size();
        return piece;
    }

private:
    void start_next_run() {
        taken_ = 0;
        for (std::size_t i = first_loop_; i < steps_.size(); ++i) {
            const auto [count, stride_bytes] = stream_.loops[i];
            run_start_ += stride_bytes;
            if (++steps_[i] < count) return;
            run_start_ -= std::int64_t{stride_bytes} * count;
            steps_[i] = 0;
        }
    }

    const DmaStream& stream_;
    std::span<Byte> memory_;
    std::uint64_t run_start_, run_bytes_, taken_ = 0;
    std::size_t first_loop_ = 0;  ///< those before it only continue a run
    std::array<std::uint32_t, 5> steps_{};
};

/// Writes a stream of bytes, piece by piece, to every tile of a destination.
class StreamWriter {
public:
    StreamWriter(const DmaStream& stream, const Memories& memories) {
        const auto [first, end] = stream.bounds();
        if (stream.at.memory != Memory::cmx)
            cursors_.emplace_back(stream, memories.write({stream.at.memory, 0, first}, end - first));
        for (unsigned tiles = stream.at.tiles; tiles != 0; tiles &= tiles - 1)
            cursors_.emplace_back(stream, memories.cmx(std::countr_zero(tiles), first, end - first));
    }

    [[nodiscard]] bool is_apart_from(Bytes bytes) const {
        return std::ranges::all_of(cursors_,
                                   [&](const auto& cursor) { return are_apart(cursor.memory(), bytes); });
    }

    void skip(std::uint64_t bytes) {
        for (auto& cursor : cursors_) cursor.skip(bytes);
    }

    void write(Bytes bytes) {
        for (auto& cursor : cursors_) {
            for (Bytes left = bytes; !left.empty();) {
                const WritableBytes piece = cursor.take(left.size());
                std::memmove(piece.data(), left.data(), piece.size());
                left = left.subspan(piece.size());
            }
        }
    }

private:
    std::vector<StreamCursor<std::uint8_t>> cursors_;
};

/// A whole number of elements of every type.
constexpr std::uint64_t staging_bytes = 4096;

void fill_destination(std::uint32_t pattern, std::uint64_t size, StreamWriter& writer) {
    std::array<std::uint8_t, staging_bytes> staged{};
    for (std::size_t i = 0; i < staged.size(); ++i) staged[i] = pattern >> i % 4 * 8;
    for (std::uint64_t done = 0; done < size; done += staging_bytes)
        writer.write(Bytes(staged).first(std::min(staging_bytes, size - done)));
}

void gather_rows(const DmaDescriptor& dma, const Memories& memories, StreamWriter& writer) {
    if (dma.conversion != DmaConversion::none) refuse("a gather that also converts is not modelled");
    const std::uint64_t rows = dma.source.loops[0].count;
    const Bytes indices = memories.read(locate_indices(memories.platform, dma), rows * sizeof(std::int64_t));
    for (std::uint64_t row = 0; row < rows; ++row) {
        std::int64_t index = 0;
        std::memcpy(&index, &indices[row * sizeof index], sizeof index);
        Location at = dma.source.at;
        at.offset += static_cast<Address>(index) * dma.source.run_bytes;
        if (index < 0) {
            refuse(
                "it gathers row {}. The DMA does not count from the end, so the chip would read outside the "
                "table; add the axis's size to negative indices",
                index);
        }
        const bool in_table =
            index <= UINT32_MAX &&
            (at.memory != Memory::ddr ||
             !memories.read_ddr(dma.source.at.offset, (index + 1) * dma.source.run_bytes).empty());
        if (!in_table) refuse("it gathers row {}, which is outside its table", index);
        writer.write(memories.read(at, dma.source.run_bytes));
    }
}

float float_at(Bytes bytes, std::size_t index) {
    float value = 0;
    std::memcpy(&value, &bytes[index * sizeof value], sizeof value);
    return value;
}

/// Every conversion halves the bytes.
Bytes convert_staged(DmaConversion conversion, Bytes from, WritableBytes to, ValueCounts& counts) {
    if (conversion == DmaConversion::none) return from;
    to = to.first(from.size() / 2);
    if (conversion == DmaConversion::i8_to_i4) {
        for (std::size_t i = 0; i < to.size(); ++i) to[i] = (from[2 * i] & 0xF) | from[2 * i + 1] << 4;
        return to;
    }
    const std::size_t count = from.size() / sizeof(float);
    counts.written += std::ssize(from) / std::int64_t{sizeof(float)};
    if (conversion == DmaConversion::f32_to_f16) {
        const ValueCounts range = narrow_to_f16<float>(from.data(), count, to.data());
        counts += range;
        for (std::size_t i = 0; range.largest_f16 > max_f16 && i < count; ++i) {
            const float value = float_at(from, i);
            if (std::isfinite(value) && std::abs(value) > max_f16) ++counts.overflowed;
        }
    } else {
        for (std::size_t i = 0; i < count; ++i) {
            const std::uint16_t narrow = to_bf16(float_at(from, i));
            std::memcpy(&to[i * sizeof narrow], &narrow, sizeof narrow);
        }
    }
    // Half a float at the end stays as it is.
    std::copy(from.begin() + 2 * count, from.begin() + to.size(), to.begin() + 2 * count);
    return to;
}

/// Whether each loop steps over all that the loops of shorter steps cover, so that no byte comes twice.
bool is_nested(DmaStream stream) {
    const auto step_bytes = [](const DmaStream::Loop& loop) {
        return std::abs(std::int64_t{loop.stride_bytes});
    };
    std::ranges::sort(stream.loops, {}, step_bytes);
    std::int64_t covered = stream.run_bytes;
    for (const DmaStream::Loop& loop : stream.loops) {
        if (loop.count > 1 && step_bytes(loop) < covered) return false;
        covered += step_bytes(loop) * (loop.count - 1);
    }
    return true;
}

/// For a copy whose order cannot matter.
void copy_in_parallel(const DmaStream& stream, Bytes source, const StreamWriter& start, ThreadPool& pool) {
    constexpr std::uint64_t piece_bytes = 16384;
    const std::uint64_t size = stream.bytes();
    pool.for_each(divide_up(size, piece_bytes), [&](std::uint64_t piece, int /*thread*/) {
        StreamCursor reader(stream, source);
        StreamWriter writer = start;
        reader.skip(piece * piece_bytes);
        writer.skip(piece * piece_bytes);
        for (std::uint64_t left = std::min(piece_bytes, size - piece * piece_bytes); left > 0;) {
            const Bytes run = reader.take(left);
            writer.write(run);
            left -= run.size();
        }
    });
}

ValueCounts copy_stream(const DmaDescriptor& dma, const Memories& memories, StreamWriter& writer,
                        ThreadPool* pool) {
    const std::uint64_t size = dma.source.bytes();
    if (size != dma.destination.bytes() * (dma.conversion == DmaConversion::none ? 1 : 2))
        refuse("it reads {} bytes, which do not make the {} that it writes", size, dma.destination.bytes());

    const auto [first, end] = dma.source.bounds();
    const Bytes source = memories.read({dma.source.at.memory, dma.source.at.tiles, first}, end - first);
    ValueCounts counts;
    if (dma.conversion == DmaConversion::none) {
        if (pool != nullptr && writer.is_apart_from(source) && is_nested(dma.destination)) {
            copy_in_parallel(dma.source, source, writer, *pool);
            return counts;
        }
        if (dma.source.is_contiguous()) {
            writer.write(source);
            return counts;
        }
    }
    StreamCursor reader(dma.source, source);
    std::array<std::uint8_t, staging_bytes> staged{};
    std::array<std::uint8_t, staging_bytes / 2> converted{};
    for (std::uint64_t done = 0; done < size; done += staging_bytes) {
        const std::uint64_t wanted = std::min(staging_bytes, size - done);
        for (std::uint64_t filled = 0; filled < wanted;) {
            const Bytes piece = reader.take(wanted - filled);
            std::memcpy(&staged[filled], piece.data(), piece.size());
            filled += piece.size();
        }
        writer.write(convert_staged(dma.conversion, std::span(staged).first(wanted), converted, counts));
    }
    return counts;
}

}  // namespace

std::vector<std::uint8_t> expand_source(const DmaDescriptor& dma, Bytes record, Bytes source,
                                        Platform platform, std::optional<WeightCodec> decompressor) {
    if (!decompressor) refuse("it decompresses, and dma.decompressor is none");
    if (!dma.source.is_contiguous() || dma.gathers || dma.fills || dma.conversion != DmaConversion::none)
        refuse(
            "a DMA that decompresses and also strides, gathers, fills or converts its source is not "
            "modelled");
    return decompress(*decompressor, source, dma.destination.bytes(),
                      {platform, decode_fp16_mode(platform, record)});
}

ValueCounts move_values(const DmaDescriptor& dma, Bytes record, const Memories& memories,
                        std::optional<WeightCodec> decompressor, ThreadPool* pool) {
    if (dma.codec == DmaCodec::compress) refuse("the values of a DMA that compresses are not modelled");
    StreamWriter writer(dma.destination, memories);
    if (dma.codec == DmaCodec::decompress) {
        const Bytes source = memories.read(dma.source.at, dma.source.contiguous_bytes());
        writer.write(expand_source(dma, record, source, memories.platform, decompressor));
    } else if (dma.fills) {
        fill_destination(decode_fill_pattern(record), dma.destination.bytes(), writer);
    } else if (dma.gathers) {
        gather_rows(dma, memories, writer);
    } else {
        return copy_stream(dma, memories, writer, pool);
    }
    return {};
}

}  // namespace vpu
