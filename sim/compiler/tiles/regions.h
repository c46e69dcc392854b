#pragma once

#include <array>

#include "models/isa/geometry.h"
#include "sim/compiler/tiles/target.h"

// Which part of each tensor a part of an instruction's work touches.
namespace vpu::compiler {

/// The DPU's coordinates have 13 bits.
constexpr int longest_dpu_axis = 8192;

using Axis = XyzAxis;

/// A box for each tile; that of an idle tile is empty.
using Shares = std::array<Box, max_tiles>;

inline int element_bytes(const Tensor& tensor) { return bits(tensor.type) / 8; }
inline Box stored_box(const Tensor& tensor) { return {{}, {tensor.size.x, tensor.size.y, tensor.pitch}}; }

Xyz largest_size(const Shares& shares);

/// One of `count` nearly equal parts, the larger ones first, cut at multiples of `unit`. Channels are cut in
/// whole groups.
Box part_of(const Box& box, Axis axis, int index, int count, int unit = 1);
Shares shared_along(const Box& box, Axis axis, int tiles);

/// Whole rows, or whole pixels of one row, so that the box is one range of the tensor.
Box widened(const Box& box, const Tensor& tensor);

/// Where a tensor, or a part of it, lies in CMX: each tile holds its box densely, at the same offset.
struct View {
    std::uint32_t offset = 0;
    Shares held{};
    int element_bytes = 0;
    bool swizzled = false;
    bool shared = false;  ///< what one tile writes must reach every tile that holds it

    bool sparse = false;  ///< a map with a bit for each element follows the values

    [[nodiscard]] std::int64_t bytes() const;
    [[nodiscard]] std::uint32_t map_offset() const;
    [[nodiscard]] std::int64_t offset_of(int tile, Xyz element) const;
    void add_ranges(int tile, const Box& box, std::vector<Range>& ranges) const;
};

const DpuOperator* dpu_of(const Instruction& instruction);
bool runs_on_dma(const Instruction& instruction);
/// A kernel whose tensors stay in DDR.
bool moves_own_data(const Instruction& instruction);
/// Whether it computes on operands that are brought to CMX for it.
bool is_staged(const Instruction& instruction);
bool has_computed_weights(const DpuOperator& dpu);
/// Whether that input is the weights of a convolution.
bool is_weights(const Instruction& instruction, std::size_t input);
bool is_permuted(const Instruction& instruction);
/// Whether its output is permuted so that a box of work is no box of the tensor. A DMA then puts it in place.
bool is_scattered(const Target& target, const Instruction& instruction);
/// With columns and channels swapped.
inline Box turned(const Box& box) {
    return {{box.start.z, box.start.y, box.start.x}, {box.size.z, box.size.y, box.size.x}};
}

/// All that a DPU operator or a kernel computes. Parts of it are called work.
Box whole_work(const Target& target, const Instruction& instruction);
bool can_cut(const Instruction& instruction, Axis axis);

Box input_box(const Target& target, const Instruction& instruction, std::size_t input, const Box& work);
/// Of a scattered output, this is the work itself.
Box output_box(const Target& target, const Instruction& instruction, std::size_t output, const Box& work);
Shares input_boxes(const Target& target, const Instruction& instruction, std::size_t input, Shares work);
Shares output_boxes(const Target& target, const Instruction& instruction, std::size_t output, Shares work);

/// The largest input that work of this size reads, wherever it lies.
Xyz largest_input(const Target& target, const Instruction& instruction, std::size_t input, Xyz work);
Padding padding_of(const Target& target, const Instruction& instruction, const Box& work);

}  // namespace vpu::compiler
