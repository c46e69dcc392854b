#pragma once

#include <map>
#include <unordered_map>

#include "models/timeline/events.h"
#include "sim/analysis/hazards/pattern.h"
#include "sim/analysis/hazards/provenance.h"
#include "sim/input/blob/blob.h"

namespace vpu::checking {

struct Access {
    int space = 0;
    Pattern bytes;
    bool writes = false;
    const char* part = "";         ///< `input`, `weights`
    bool leaves_tensor = false;    ///< a DPU's box that is not inside its tensor
    std::optional<Address> label;  ///< of the first byte written, if it has copies
};

/// Tells which bytes tasks touch. It follows constants into CMX to read the tables that point at other data,
/// so tasks must come in an order in which they can run.
class AccessReader {
public:
    explicit AccessReader(const Blob& blob) : blob_(blob), provenance_(blob.platform) {}

    /// Valid until the next call.
    const std::vector<Access>& read(const TaskEvent& task);

    /// Tiles that hold overlapping parts of a tensor each store all of theirs. For two such DMAs that have
    /// been read, this gives the bytes that are not traced to one source; for other tasks, nothing.
    [[nodiscard]] std::optional<Provenance::Pieces> twin_differences(const TaskEvent& one,
                                                                     const TaskEvent& other) const;

    /// Whether two DMAs that have been read store what two tiles converted side by side. Where the next layer
    /// needs overlapping rows, each tile may quantise or permute them, and labels cannot show them equal.
    [[nodiscard]] bool store_one_conversion(const TaskEvent& one, const TaskEvent& other) const;

    /// How often each thing could not be followed.
    [[nodiscard]] const std::map<std::string_view, std::size_t>& gaps() const { return gaps_; }

private:
    /// A tensor in CMX, with its axes in memory order.
    struct Tensor {
        std::int64_t offset = 0;
        Xyz size;
        int element_bits = 0, swizzle = 0;
    };

    void add(const Location& at, const Pattern& bytes, bool writes, const char* part);
    void add_stream(const DmaStream& stream, bool writes);
    void add_dma(const DmaWork& work);
    void add_kernel(const ShaveCall& call);

    // In dpu_accesses.cpp.
    void add_variant(const DpuWork& work, int tile);
    void add_box(int tile, const Tensor& tensor, const Box& box, bool writes, const char* part);
    void add_runs(int tile, Runs& runs, int swizzle, const char* part);
    void add_input(const DpuWork& work, int tile, const Tensor& tensor, const char* part);
    void add_indirect_input(const DpuWork& work, int tile);
    void add_weights(const DpuWork& work, int tile);
    void add_output(const DpuWork& work, int tile, bool map);
    void note_conversion(const DpuWork& work, int tile);
    bool read_constant(int tile, std::int64_t offset, std::int64_t size, int swizzle,
                       std::vector<std::uint8_t>& content) const;

    const Blob& blob_;
    Provenance provenance_;
    std::unordered_map<Address, Provenance::Pieces> sources_;  ///< of the DMAs, by their origin
    /// What a converting task signals: by the label of its result, and by the DMA that stores that.
    std::map<Address, BarrierMask> converted_, stored_converted_;
    std::vector<Access> accesses_;
    std::map<std::string_view, std::size_t> gaps_;
};

}  // namespace vpu::checking
