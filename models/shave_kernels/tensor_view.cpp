#include "models/shave_kernels/tensor_view.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "models/isa/geometry.h"
#include "models/support/error.h"
#include "models/values/float16_runs.h"
#include "models/values/float8.h"

namespace vpu::kernels {
namespace {

template <typename Word>
Word word_at(const std::uint8_t* bytes) {
    Word word{};
    std::memcpy(&word, bytes, sizeof word);
    return word;
}

template <typename Word>
void put_word(std::uint8_t* bytes, Word word) {
    std::memcpy(bytes, &word, sizeof word);
}

Whole read_integer(DataType type, const std::uint8_t* base, std::int64_t bit) {
    std::uint64_t word = 0;
    std::memcpy(&word, base + (bit >> 3), (bits(type) + 7) / 8);
    const int spare = 64 - bits(type);
    word = word >> (bit & 7) << spare;
    return is_signed(type) ? static_cast<Whole>(word) >> spare : static_cast<Whole>(word >> spare);
}

template <typename Number>
Number read_element(DataType type, const std::uint8_t* base, std::int64_t bit) {
    if constexpr (std::is_same_v<Number, Whole>) {
        return read_integer(type, base, bit);
    } else {
        const std::uint8_t* bytes = base + (bit >> 3);
        if (type == DataType::f16) return from_f16(word_at<std::uint16_t>(bytes));
        if (type == DataType::f32) return word_at<float>(bytes);
        if (type == DataType::bf16) return from_bf16(word_at<std::uint16_t>(bytes));
        if (type == DataType::f64) return word_at<double>(bytes);
        if (is_f8(type)) return from_f8(type, *bytes);
        const Whole whole = read_integer(type, base, bit);
        if (type == DataType::nf4) return nf4_values.at(whole);
        if (type == DataType::u64 && whole < 0)
            refuse("the integer {} is beyond 2^53, up to which this kernel is exact",
                   word_at<std::uint64_t>(bytes));
        if (whole < -largest_exact_whole || whole > largest_exact_whole)
            refuse("the integer {} is beyond 2^53, up to which this kernel is exact", whole);
        return static_cast<double>(whole);
    }
}

bool overflows_f16(double value) {
    return std::isfinite(value) && (to_f16(static_cast<float>(value)) & 0x7FFFU) == 0x7C00U;
}

Whole saturated_integer(DataType type, double value, ValueCounts& counts) {
    const std::uint64_t most = ~std::uint64_t{0} >> (64 - bits(type) + (is_signed(type) ? 1 : 0));
    const Whole least = is_signed(type) ? static_cast<Whole>(~most) : 0;
    const double whole = std::trunc(value);
    if (whole >= static_cast<double>(least) && whole < static_cast<double>(most) + 1)
        return whole < 0 ? static_cast<Whole>(whole) : static_cast<Whole>(static_cast<std::uint64_t>(whole));
    ++counts.saturated;
    if (std::isnan(whole)) return 0;
    return whole < 0 ? least : static_cast<Whole>(most);
}

void write_element(DataType type, std::uint8_t* base, std::int64_t bit, Whole value,
                   ValueCounts& /*counts*/) {
    std::uint8_t* bytes = base + (bit >> 3);
    const int width = bits(type);
    const auto word = static_cast<std::uint64_t>(value);
    if (width >= 8) {
        std::memcpy(bytes, &word, width / 8);
    } else {
        const unsigned mask = ((1U << width) - 1) << (bit & 7);
        *bytes = (*bytes & ~mask) | (word << (bit & 7) & mask);
    }
}

void write_element(DataType type, std::uint8_t* base, std::int64_t bit, double value, ValueCounts& counts) {
    std::uint8_t* bytes = base + (bit >> 3);
    if (type == DataType::f16) {
        counts.note_f16(static_cast<float>(value));
        counts.overflowed += overflows_f16(value) ? 1 : 0;
        put_word(bytes, to_f16(static_cast<float>(value)));
    } else if (type == DataType::f32) {
        put_word(bytes, static_cast<float>(value));
    } else if (type == DataType::bf16) {
        put_word(bytes, to_bf16(static_cast<float>(value)));
    } else if (type == DataType::f64) {
        put_word(bytes, value);
    } else if (is_f8(type)) {
        counts.saturated += std::abs(value) > max_f8(type) ? 1 : 0;
        *bytes = to_f8(type, static_cast<float>(value));
    } else if (type == DataType::nf4) {
        write_element(type, base, bit, Whole{to_nf4(static_cast<float>(value))}, counts);
    } else {
        write_element(type, base, bit, saturated_integer(type, value, counts), counts);
    }
}

}  // namespace

ValueCounts store_f16(std::span<const double> values, std::uint8_t* to) {
    ValueCounts counts = narrow_to_f16<double>(values.data(), values.size(), to);
    if (counts.largest_f16 > max_f16) counts.overflowed = std::ranges::count_if(values, overflows_f16);
    return counts;
}

void TensorView::require_usable(const ShaveTensor& tensor) {
    using enum DataType;
    if (tensor.type == unknown || tensor.type == u1)
        refuse("tensors of type {} are not modelled", name(tensor.type));
    for (int axis = 0; axis < tensor.rank; ++axis) {
        if (tensor.sizes[axis] < 1) refuse("one of its tensors is empty");
        if (tensor.sizes[axis] > 1 && tensor.strides_bits[axis] % std::min(bits(tensor.type), 8) != 0)
            refuse("a stride of {} bits splits an element", tensor.strides_bits[axis]);
    }
    // This also bounds a working copy by the memory that the tensor takes.
    if (tensor.elements() * bits(tensor.type) > span_bits(tensor))
        refuse("one of its tensors overlaps itself");
}

TensorView::TensorView(const ShaveTensor& tensor, const Memories& memories)
    : bounds_(tensor), memories_(memories) {
    view(tensor);
}

void TensorView::view(const ShaveTensor& tensor) {
    tensor_ = tensor;
    bytes_ = memories_.read(tensor.at, (span_bits(tensor) + 7) / 8);
    std::copy_n(tensor.sizes.begin(), tensor.rank, shape_.begin());
}

Shape TensorView::bounds() const {
    Shape shape = scalar_shape;
    std::copy_n(bounds_.sizes.begin(), rank(), shape.begin());
    return shape;
}

void TensorView::read_sizes() { view(memories_.sized(bounds_)); }

void TensorView::resize(const Shape& shape) {
    if (is_dynamic()) {
        view(bounds_.with_sizes(shape));
        const WritableBytes sizes = memories_.write(bounds_.sizes_at, bounds_.size_list().bytes());
        std::memcpy(sizes.data(), tensor_.sizes.data(), sizes.size());
    }
    if (shape != shape_) refuse("its result does not have the shape of its output");
}

int TensorView::axis(std::int64_t from_innermost) const {
    if (from_innermost < 0 || from_innermost >= rank())
        refuse("axis {} is outside a tensor of rank {}", from_innermost, rank());
    return static_cast<int>(from_innermost);
}

AxisSet TensorView::axes(std::span<const std::int64_t> from_innermost) const {
    AxisSet set = 0;
    for (const std::int64_t each : from_innermost) set |= 1U << axis(each);
    return set;
}

int TensorView::logical_axis(std::int64_t from_batch) const {
    for (int candidate = 0; candidate < rank(); ++candidate) {
        const auto digit = static_cast<int>(tensor_.order >> 4 * (rank() - 1 - candidate) & 0xFU);
        if (digit - 1 == from_batch) return candidate;
    }
    refuse("the layout {:#x} has no axis {}", tensor_.order, from_batch);
}

std::int64_t TensorView::offset_bits(const Index& index) const {
    std::int64_t offset = 0;
    for (int i = 0; i < max_axes; ++i) {
        if (index[i] < 0 || index[i] >= shape_[i])
            refuse("index {} is outside an axis of size {}", index[i], shape_[i]);
        offset += index[i] * tensor_.strides_bits[i];
    }
    return offset;
}

template <typename Number>
Number TensorView::at(const Index& index) const {
    return read_element<Number>(type(), bytes_.data(), offset_bits(index));
}

Array TensorView::load_indices() const {
    if (is_float(type())) refuse("its indices are {}", name(type()));
    Array indices(shape_);
    std::ranges::transform(load<Whole>().values, indices.values.begin(), [&](Whole index) {
        if (index < 0 && type() == DataType::u64) return 0x1p40;
        return std::clamp(static_cast<double>(index), -0x1p40, 0x1p40);
    });
    return indices;
}

template <typename Visitor>
void TensorView::for_each_row(const Visitor& visit) const {
    Shape rows = shape_;
    std::int64_t length = 1, stride = 0;
    for (int axis = 0; axis < rank(); ++axis) {
        if (length == 1) stride = tensor_.strides_bits[axis];
        if (shape_[axis] != 1 && tensor_.strides_bits[axis] != length * stride) break;
        length *= std::exchange(rows[axis], 1);
    }
    Index row{};
    for (std::int64_t position = 0, end = element_count(shape_); position < end; position += length) {
        visit(position, offset_bits(row), length, stride);
        advance(row, rows);
    }
}

Bytes TensorView::packed_f16() const {
    std::int64_t stride = 16;
    for (int axis = 0; axis < rank(); stride *= shape_[axis++]) {
        if (shape_[axis] != 1 && tensor_.strides_bits[axis] != stride) return {};
    }
    return type() == DataType::f16 ? bytes_ : Bytes();
}

template <typename Number>
ArrayOf<Number> TensorView::load() const {
    ArrayOf<Number> array(shape_);
    // Packed weights have far more elements than there are codes.
    std::vector<Number> by_code(bits(type()) <= 8 && array.values.size() > 256 ? 1 << bits(type()) : 0);
    for (std::uint8_t code = 0; Number & value : by_code) {
        value = read_element<Number>(type(), &code, 0);
        ++code;
    }
    for_each_row([&](std::int64_t position, std::int64_t bit, std::int64_t length, std::int64_t stride) {
        const auto row = std::span(array.values).subspan(position, length);
        if constexpr (std::is_same_v<Number, double>) {
            if (type() == DataType::f16 && stride == 16) return widen_f16(&bytes_[bit >> 3], row);
        }
        if (by_code.empty()) {
            for (std::int64_t i = 0; i < length; ++i)
                row[i] = read_element<Number>(type(), bytes_.data(), bit + i * stride);
        } else {
            for (std::int64_t i = 0; i < length; ++i, bit += stride)
                row[i] = by_code[bytes_[bit >> 3] >> (bit & 7) & (by_code.size() - 1)];
        }
    });
    return array;
}

template <typename Number>
ValueCounts TensorView::store(const ArrayOf<Number>& array) const {
    ValueCounts counts{.written = element_count(shape_)};
    if (std::ssize(array.values) != counts.written)
        refuse("its output has {} elements where {} are computed", counts.written, array.values.size());

    const WritableBytes target = writable_bytes();
    const DataType format = type();
    for_each_row([&](std::int64_t position, std::int64_t bit, std::int64_t length, std::int64_t stride) {
        const auto row = std::span(array.values).subspan(position, length);
        if constexpr (std::is_same_v<Number, double>) {
            if (format == DataType::f16 && stride == 16) {
                counts += store_f16(row, &target[bit >> 3]);
                return;
            }
        }
        for (std::int64_t i = 0; i < length; ++i)
            write_element(format, target.data(), bit + i * stride, row[i], counts);
    });
    return counts;
}

template double TensorView::at(const Index&) const;
template Whole TensorView::at(const Index&) const;
template Array TensorView::load() const;
template ArrayOf<Whole> TensorView::load() const;
template ValueCounts TensorView::store(const Array&) const;
template ValueCounts TensorView::store(const ArrayOf<Whole>&) const;

}  // namespace vpu::kernels
