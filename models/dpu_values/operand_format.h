#pragma once

#include <array>
#include <bit>
#include <cstring>
#include <string_view>

#include "models/dpu_values/dpu_job.h"
#include "models/support/error.h"
#include "models/values/float16_runs.h"
#include "models/values/float8.h"

namespace vpu {

/// A thread's buffers for reading operands.
template <typename Operand>
struct ReadScratch {
    std::vector<std::uint8_t> stored, map;
    std::vector<Operand> packed;
};

inline std::size_t count_set_bits(Bytes map) {
    std::size_t count = 0;
    for (std::uint64_t word = 0; map.size() >= sizeof word; map = map.subspan(sizeof word)) {
        std::memcpy(&word, map.data(), sizeof word);
        count += std::popcount(word);
    }
    for (const std::uint8_t byte : map) count += std::popcount(byte);
    return count;
}

/// Turns stored values into the operands that the MACs see.
template <typename Operand>
class OperandFormat {
public:
    static OperandFormat of_input(const DpuJob& job) {
        if (bits(job.task.input_type) < 8) refuse("its {} input is not modelled", name(job.task.input_type));
        return {job, job.task.input_type, job.arithmetic.input_zero_point, false};
    }

    /// Also of an elementwise operation's second operand.
    static OperandFormat of_weights(const DpuJob& job) {
        return {job, job.task.weight_type, job.arithmetic.weight_zero_point, job.arithmetic.palettised};
    }

    [[nodiscard]] std::int64_t bytes(std::int64_t count) const { return (count * stored_bits_ + 7) / 8; }

    /// Whether `coding` describes them.
    [[nodiscard]] bool has_coding() const {
        return has_half_words() || stored_bits_ < 8 || (stored_bits_ == 8 && !is_float(type_));
    }

    [[nodiscard]] StoredCoding<Operand> coding() const {
        return {stored_bits_, {sign_bit_, sign_bit_ + zero_point_}, narrow_values_.data()};
    }

    void decode(const std::uint8_t* from, std::size_t count, Operand* to) const {
        std::size_t i = kernels_ != nullptr && has_half_words() ? decode_vectors(from, count, to) : 0;
        if (stored_bits_ == 16) {
            for (; i < count; ++i) to[i] = value_of(from[2 * i] | from[2 * i + 1] << 8);
        } else if (stored_bits_ == 8) {
            for (; i < count; ++i) to[i] = value_of(from[i]);
        } else {
            for (std::size_t bit = 0; i < count; ++i, bit += stored_bits_)
                to[i] = narrow_values_[from[bit / 8] >> bit % 8 & ((1 << stored_bits_) - 1)];
        }
    }

    /// Writes eight operands for each byte of the map: the next of the `present` stored values, or a zero.
    void decode_sparse(const std::uint8_t* from, std::size_t present, Bytes map, Operand* to,
                       std::vector<Operand>& spare) const {
        const Operand* packed = room_for(spare, present);
        decode(from, present, spare.data());
        if (kernels_ != nullptr) return kernels_->of<Operand>().expand(packed, map, to);
        for (std::size_t i = 0; i < 8 * map.size(); ++i)
            to[i] = (map[i / 8] >> i % 8 & 1) != 0 ? *packed++ : 0;
    }

private:
    static constexpr bool floats = std::is_same_v<Operand, float>;

    OperandFormat(const DpuJob& job, DataType type, int zero_point, bool palettised)
        : kernels_(job.kernels),
          type_(type),
          stored_bits_(palettised ? job.task.weight_bits : bits(type)),
          zero_point_(zero_point) {
        using enum DataType;
        if (type == u1) refuse("its {} operands are not modelled", name(type));
        if (is_float(type) && !floats)
            refuse("its {} operands on an integer input are not modelled", name(type));
        if (type == i8 || type == i4 || type == i2) sign_bit_ = 1 << (bits(type) - 1);
        if (sign_bit_ != 0 && zero_point != 0)
            refuse("its zero point on {} operands is not modelled", name(type));
        for (int code = 0; code < std::ssize(narrow_values_); ++code)
            narrow_values_[code] =
                value_of((palettised ? job.arithmetic.palette[code] : code) & ((1 << bits(type)) - 1));
    }

    /// Whether each word is stored in 16 bits, which the vector kernels can widen.
    [[nodiscard]] bool has_half_words() const {
        return floats ? stored_bits_ == 16 && type_ == DataType::f16 : stored_bits_ == 8;
    }

    [[nodiscard]] Operand value_of(int code) const {
        if constexpr (floats) {
            if (type_ == DataType::f16) return from_f16(code);
            if (type_ == DataType::bf16) return from_bf16(code);
            if (is_f8(type_)) return from_f8(type_, code);
        }
        return static_cast<Operand>((code ^ sign_bit_) - sign_bit_ - zero_point_);
    }

    std::size_t decode_vectors(const std::uint8_t* from, std::size_t count, Operand* to) const {
        if constexpr (floats) {
            widen_f16(from, std::span(to, count));
            return count;
        } else {
            return kernels_->widen_bytes(from, count, coding().bytes, to);
        }
    }

    const VectorKernels* kernels_;
    DataType type_;
    int stored_bits_, zero_point_, sign_bit_ = 0;
    std::array<Operand, 16> narrow_values_{};  ///< of codes with fewer than 8 bits
};

}  // namespace vpu
