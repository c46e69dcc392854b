#include "models/isa/fifo_write.h"

#include "models/isa/inference_layout.h"
#include "models/support/error.h"
#include "models/support/limits.h"

namespace vpu {
namespace {

constexpr std::uint32_t register_bytes = 4;

Address offset_of_byte(const DmaStream& stream, std::uint64_t byte) {
    return stream.run_offset(byte / stream.run_bytes) + byte % stream.run_bytes;
}

void add_fifo_write(std::vector<FifoWrite>& writes, Address address, Bytes word) {
    const auto index_from = [&](Address base, int count) {
        const bool inside = address >= base && address < base + count * registers::stride;
        return inside ? static_cast<int>((address - base) / registers::stride) : -1;
    };
    const Address pointer = fifo_pointer.wide(word) << registers::pointer_shift;
    if (const int tile = index_from(registers::dpu_fifo, max_tiles); tile >= 0) {
        writes.push_back({pointer, tile});
    } else if (const int core = index_from(registers::shave_fifo, max_tiles * shaves_per_tile); core >= 0) {
        writes.push_back({pointer, core / shaves_per_tile, EngineKind::shave, core % shaves_per_tile});
    } else if (const int barrier = index_from(registers::barrier_fifo, BarrierMask::capacity); barrier >= 0) {
        using namespace barrier_word;
        if (whole.word(word) == 0 || whole.word(word) == UINT32_MAX) return;
        writes.push_back({BarrierCounts{producers(word), consumers(word), is_final.flag(word)}, barrier});
    } else {
        refuse("it writes the register {:#x}, which is not modelled", address);
    }
}

}  // namespace

std::vector<FifoWrite> fifo_writes(const DmaDescriptor& dma, const DdrReader& read) {
    const std::uint64_t bytes = dma.destination.bytes();
    const bool in_words =
        dma.source.run_bytes % register_bytes == 0 && dma.destination.run_bytes % register_bytes == 0;
    if (dma.fills || !in_words || dma.source.bytes() != bytes || bytes > limits::register_write_bytes) {
        refuse("it writes registers at {:#x} other than by copying a few words, which is not modelled",
               dma.destination.at.offset);
    }
    std::vector<FifoWrite> writes;
    for (std::uint64_t byte = 0; byte < bytes; byte += register_bytes) {
        const Bytes word = read(offset_of_byte(dma.source, byte), register_bytes);
        if (word.empty()) refuse("its source at {:#x} is outside DDR", dma.source.at.offset);
        add_fifo_write(writes, offset_of_byte(dma.destination, byte), word);
    }
    return writes;
}

}  // namespace vpu
