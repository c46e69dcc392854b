#pragma once

#include "models/shave_kernels/array.h"
#include "models/values/memories.h"
#include "models/values/value_counts.h"

namespace vpu::kernels {

/// Rounds to fp16 values without gaps. It counts all but what was written.
ValueCounts store_f16(std::span<const double> values, std::uint8_t* to);

/// A strided tensor in simulated memory. Every access is checked against the memory's bounds.
class TensorView {
public:
    /// Refuses a tensor that is empty, that overlaps itself or whose type has no conversion.
    static void require_usable(const ShaveTensor& tensor);

    /// A dynamic tensor is at its bounds until `read_sizes` or `resize`.
    TensorView(const ShaveTensor& tensor, const Memories& memories);

    [[nodiscard]] bool is_dynamic() const { return bounds_.is_dynamic(); }
    [[nodiscard]] Shape bounds() const;

    /// Takes a dynamic input's sizes from memory.
    void read_sizes();

    /// Sets a dynamic output's sizes, in memory too. Refuses to change those of another tensor.
    void resize(const Shape& shape);

    [[nodiscard]] const Shape& shape() const { return shape_; }
    [[nodiscard]] int rank() const { return tensor_.rank; }
    [[nodiscard]] DataType type() const { return tensor_.type; }

    /// These give axes in memory order, and refuse one that the tensor lacks.
    [[nodiscard]] int axis(std::int64_t from_innermost) const;
    [[nodiscard]] AxisSet axes(std::span<const std::int64_t> from_innermost) const;
    [[nodiscard]] int logical_axis(std::int64_t from_batch) const;

    /// As `Whole` only for a tensor of integers, or for the codes of nf4. As `double`, it refuses an integer
    /// that would be rounded.
    template <typename Number = double>
    [[nodiscard]] ArrayOf<Number> load() const;

    /// Whole numbers that are safe to cast and add.
    [[nodiscard]] Array load_indices() const;

    /// For a tensor too large to load, such as an embedding table.
    template <typename Number = double>
    [[nodiscard]] Number at(const Index& index) const;

    /// A `double` rounds to the nearest float, or is truncated to an integer. Integers and fp8 saturate.
    /// A `Whole` wraps.
    template <typename Number>
    [[nodiscard]] ValueCounts store(const ArrayOf<Number>& array) const;

    /// Its bytes, if they are fp16 values without gaps; else none.
    [[nodiscard]] Bytes packed_f16() const;
    [[nodiscard]] WritableBytes writable_bytes() const { return memories_.write(tensor_.at, bytes_.size()); }

private:
    [[nodiscard]] std::int64_t offset_bits(const Index& index) const;

    /// Calls `visit(position, bit, length, stride_bits)` for each of the longest rows of even steps.
    template <typename Visitor>
    void for_each_row(const Visitor& visit) const;

    void view(const ShaveTensor& tensor);

    const ShaveTensor& bounds_;
    ShaveTensor tensor_;
    const Memories& memories_;
    Shape shape_ = scalar_shape;
    Bytes bytes_;
};

}  // namespace vpu::kernels
