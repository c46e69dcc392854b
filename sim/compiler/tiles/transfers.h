#pragma once

#include "sim/compiler/tiles/regions.h"

namespace vpu::compiler {

/// Where the elements of a tensor are, by their number. Segments may overlap, and then hold copies.
struct Storage {
    struct Segment {
        Place place;
        std::int64_t first = 0, end = 0;
    };

    int element_bytes = 0;
    std::vector<Segment> segments;
};

/// All elements in one place.
Storage storage_at(const Place& place, int element_bytes);
Storage storage_of(const View& resident, const Tensor& tensor);

/// One of `bands` runs of rows of each segment.
Storage band_of(const Storage& storage, const Tensor& tensor, int band, int bands);

/// From a box of a tensor to a dense buffer that holds just that box.
Move box_to_buffer(const Box& box, const Tensor& tensor);
Move reversed(Move move);
/// From the buffer into which a DPU has written `work` to its place in the permuted output.
Move permuted_to_tensor(const Box& work, Xyz result, const DpuOperator& dpu);

/// Compressed, if it takes fewer bytes than it expands to.
struct StoredWeights {
    Range range;
    std::uint64_t expanded_bytes = 0;
};

/// Collects the copies of one stage and makes DMA tasks of them.
class Transfers {
public:
    explicit Transfers(const Target& target) : target_(target) {}

    /// Reads each element from any segment that has it, and writes it to all that have it.
    void copy(const Move& move, const Storage& from, const Storage& to);
    void load(const StoredWeights& weights, const Place& to);
    void fill_with_zeros(const Range& range);
    /// Copies the entries of the table that the list, which is in the first tile, names.
    void look_up(const Range& list, const Range& table, std::uint32_t entry_bytes, const Place& to);

    /// The tasks for what was asked since the last call, shared between the ports.
    std::vector<Task> take();

    /// A move between two segments, with its offsets counted from their places.
    struct Copy {
        Move move;
        Place source, destination;
        int source_bytes = 1, destination_bytes = 1;
    };

private:
    void read_from(const Move& move, const Storage& from, const Storage::Segment& to, int destination_bytes);

    const Target& target_;
    std::vector<Copy> copies_;
    std::vector<Task> tasks_;
    std::array<std::array<Picoseconds, 2>, 2> queue_time_{};  ///< from DDR and from CMX, by port
};

}  // namespace vpu::compiler
