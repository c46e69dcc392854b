#pragma once

#include <optional>
#include <vector>

#include "models/isa/dma_descriptor.h"
#include "models/memory/ddr_image.h"
#include "sim/analysis/writer_map.h"

namespace vpu::checking {

/// Tiles are spaces 0 and up.
constexpr int ddr_space = max_tiles;
constexpr int no_space = -1;

/// Calls `visit` with each tile of a multicast, or once for DDR. Registers are no space.
template <typename Visit>
void for_each_space(const Location& at, Visit visit) {
    if (at.memory == Memory::ddr) visit(ddr_space);
    if (at.memory == Memory::none) visit(no_space);
    if (at.memory == Memory::cmx) for_each_tile_in(at.tiles, visit);
}

/// The tiles' windows lie side by side below DDR.
constexpr Address flat_address(int space, Address offset) {
    return space == ddr_space ? offset : flat_cmx(space, offset);
}

/// Gives each byte of memory a label that its copies share. A byte that nothing has written is labelled with
/// its address, which for a constant leads to its value.
class Provenance {
public:
    using Piece = WriterMap::Piece;
    using Pieces = std::vector<Piece>;

    explicit Provenance(Platform platform) : platform_(platform) {}

    /// The label that a DPU's result has in its own tile and in every halo.
    static Address result_label(int tile, Address offset);

    /// Without a label, the bytes are like no others.
    void write(int space, Address begin, Address end, std::optional<Address> label = std::nullopt);

    /// The labels of a transfer's source, from its first byte to its last. Empty unless it copies.
    [[nodiscard]] Pieces source_of(const DmaDescriptor& dma) const;

    /// Carries the labels of `source` to the destination, unless they are in very many pieces.
    void copy(const DmaDescriptor& dma, const Pieces& source);

    /// What a transfer writes. Empty unless it copies, in few enough pieces.
    [[nodiscard]] Pieces route_of(const DmaDescriptor& dma) const;

    /// Where two transfers write different labels. None if they write no byte alike, and so are no twins.
    [[nodiscard]] std::optional<Pieces> differences(const DmaDescriptor& one, const Pieces& one_source,
                                                    const DmaDescriptor& other,
                                                    const Pieces& other_source) const;

    /// Appends the bytes, if they are all copies of constants.
    bool read(const DdrImage& ddr, int tile, Address offset, std::uint64_t size,
              std::vector<std::uint8_t>& content) const;

private:
    /// What a transfer writes, by rising flat address. Empty if that takes more than `limit` pieces.
    [[nodiscard]] Pieces written_by(const DmaDescriptor& dma, const Pieces& source, std::size_t limit) const;

    Platform platform_;
    WriterMap labels_;
    Address labels_used_ = 0;
};

}  // namespace vpu::checking
