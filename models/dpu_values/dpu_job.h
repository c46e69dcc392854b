#pragma once

#include <memory>
#include <vector>

#include "models/dpu_values/vector_kernels.h"
#include "models/isa/dpu_arithmetic.h"
#include "models/values/float16.h"
#include "models/values/memories.h"
#include "models/values/thread_pool.h"

namespace vpu {

/// One variant, with all that its values depend on.
struct DpuJob {
    const Memories& memories;
    int tile = 0;
    const DpuInvariant& task;
    const DpuVariant& variant;
    DpuArithmetic arithmetic;
    const VectorKernels* kernels = nullptr;  ///< none on the reference path

    /// Whether each output channel depends on one input channel only.
    [[nodiscard]] bool channelwise() const {
        return task.operation != DpuOperation::convolution && task.operation != DpuOperation::channel_sum;
    }
    [[nodiscard]] int pixels() const { return variant.output.size.x * variant.output.size.y; }
    [[nodiscard]] int channels() const { return variant.output.size.z; }
    [[nodiscard]] int padded_channels() const { return align_up(channels(), channel_step); }
    [[nodiscard]] int taps() const { return task.window.kernel_x * task.window.kernel_y; }
    [[nodiscard]] int weights_per_channel() const {
        return taps() * (channelwise() ? 1 : task.weighted_channels);
    }
    [[nodiscard]] int output_bytes() const { return bits(task.output_type) / 8; }

    /// What an elementwise operation multiplies an operand by. Beside fp8, the register holds a 16-bit float.
    [[nodiscard]] float operand_scale(int word) const {
        if (!is_f8(task.input_type) && !is_f8(task.weight_type)) return static_cast<float>(word);
        const bool has_bf16 = task.input_type == DataType::bf16 || task.weight_type == DataType::bf16;
        return has_bf16 ? from_bf16(word) : from_f16(word);
    }
};

/// Grows a scratch buffer to `size` elements and the slack that the vector kernels may touch beyond them.
template <typename T>
T* room_for(std::vector<T>& buffer, std::size_t size) {
    if (buffer.size() < size + channel_step) buffer.resize(size + channel_step);
    return buffer.data();
}

/// The same, from the start of a cache line.
template <typename T>
T* aligned_room_for(std::vector<T>& buffer, std::size_t size) {
    constexpr std::size_t line_bytes = 64;
    void* start = room_for(buffer, size + line_bytes);
    std::size_t space = line_bytes + 1;
    return static_cast<T*>(std::align(line_bytes, 1, start, space));
}

/// Writes a variant's values, given as [y][x][padded channels], to its own tile and to every copy.
void write_output(const DpuJob& job, const std::uint8_t* values, ThreadPool& pool);

}  // namespace vpu
