#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "models/isa/dpu_descriptor.h"

// L4: what the engines can do, on whole tensors. Nothing here knows of tiles or addresses.
namespace vpu::compiler {

using TensorId = int;

/// Rows of pixels of channels: element (y, x, z) is number `(y * size.x + x) * pitch + z`. A tensor that a
/// DPU reads or writes has a pitch that is a multiple of 16, but for a first layer's input, where it may
/// be 4. The channels from `size.z` to the pitch hold finite values wherever a DPU reads them: a DPU writes
/// them, and a tensor that moves or kernels write is marked `starts_filled` unless they cover it.
struct Tensor {
    enum class Home : std::uint8_t { free, input, output, constant };

    std::string name;
    DataType type = DataType::f16;
    Xyz size;
    int pitch = 0;
    double scale = 1;  ///< of a `u8` tensor: the real value is `(stored - zero_point) * scale`
    int zero_point = 0;
    Home home = Home::free;
    std::vector<std::uint8_t> content;  ///< of a constant
    bool starts_filled = false;         ///< with real zeros, before its writers run
    /// Of a band that L3 has cut from a larger tensor: where it lay. DPU operators and kernels line their
    /// operands up by this.
    Xyz origin{};

    [[nodiscard]] std::int64_t row_bytes() const { return std::int64_t{size.x} * pitch * bits(type) / 8; }
    [[nodiscard]] std::int64_t bytes() const { return size.y * row_bytes(); }
};

/// The real output is `clamp(leak(curve(accumulator * scale + bias)))`, stored as the output tensor's type.
/// The accumulator sums stored values less their zero points, so `scale` includes the inputs' own scales.
struct PostProcessing {
    std::vector<float> scale{1}, bias{0};  ///< one in all, or one per output channel where there are weights
    float slope = 1;                       ///< multiplies negative values; 0 is ReLU
    float low = -std::numeric_limits<float>::infinity(), high = std::numeric_limits<float>::infinity();
    std::optional<int> curve{};  ///< one of the network's; it goes with no slope
};

/// Bytes that the copies of an instruction share.
class WeightBytes : public std::span<const std::uint8_t> {
public:
    WeightBytes() = default;
    explicit WeightBytes(std::vector<std::uint8_t> bytes)
        : owner_(std::make_shared<const std::vector<std::uint8_t>>(std::move(bytes))) {
        span::operator=(*owner_);
    }

private:
    std::shared_ptr<const std::vector<std::uint8_t>> owner_;
};

/// Reads `inputs[0]`, and `inputs[1]` for an add or for computed weights. Kernels reach 11, strides 8, and
/// padding half the kernel. Both inputs have one type, `f16` or `u8`, but that computed weights for `f16` may
/// be `i8`.
struct DpuOperator {
    DpuOperation operation = DpuOperation::convolution;  ///< or depthwise, a pool, or add
    Window window;
    Padding padding;
    int channels = 0;       ///< that it computes; up to the next multiple of 16 is written
    int first_channel = 0;  ///< in the output, a multiple of 16; several writers make a concatenation

    /// `[channel][ky][kx][input channel]` with the input's `size.z`, or `[channel][ky][kx]` for depthwise; of
    /// the input's type, without padding. If a convolution has none, it is 1x1 and its weights are the pixels
    /// of `inputs[1]`: row y of the input is multiplied with row y of that tensor, or with its only row.
    WeightBytes weights;
    int weight_zero_point = 0;
    int first_scale = 1, second_scale = 1;  ///< an add of `u8` tensors multiplies them by these; below 2^16

    /// Other than `zxy`, the output tensor's memory is the result's axes in this order, without padding.
    Permutation permutation = Permutation::zxy;
    PostProcessing post;
};

/// A SHAVE kernel. It sees each tensor as `[1][y][x][z]` with the pitch as a stride.
struct KernelCall {
    /// The axes along which the work can be cut. An operand of size 1 along a cut axis is given whole.
    /// With `cores`, every SHAVE gets the whole tensors in DDR, and moves its own share.
    enum class Cut : std::uint8_t { none, rows, pixels, cores };

    std::string kernel;                    ///< as the simulator names it
    std::vector<std::uint8_t> attributes;  ///< must hold for any piece
    Cut cut = Cut::none;

    /// If set, it gives the attributes for a piece of the output of this size; a softmax's hold its sizes.
    std::function<std::vector<std::uint8_t>(Xyz size, int pitch)> attributes_of_piece;
    /// The kernel sees `[1][y * x][1][z]` instead, since `mvn1` normalises over the last two axes.
    bool pixels_are_planes = false;
    /// Of an activation that is straight far from zero, so that a lookup table can stand for it.
    std::function<double(double)> curve;
    /// Set for a kernel in the DSL: the CMX that each of so many cores needs, which may be up to
    /// `most_bytes`.
    std::function<std::int64_t(Platform platform, int cores, std::int64_t most_bytes)> scratch_bytes;
};

/// Copies elements of `inputs[0]` to `outputs[0]`: any reshape, transpose, slice, pad, broadcast or part of
/// a concatenation. From `f32` to `f16` it converts. Offsets and strides count stored elements.
struct Move {
    struct Loop {
        std::int64_t count = 1, source_stride = 0, destination_stride = 0;
    };

    std::int64_t source_offset = 0, destination_offset = 0;
    std::vector<Loop> loops;  ///< outermost first

    /// The same copy, with that loop turning the other way.
    void run_backwards(Loop& loop);
};

/// The same copy, written in order, without loops that run once or only continue another.
Move simplified(Move move);

/// A DMA looks the elements of `inputs[1]`, which are `i64`, up in the table `inputs[0]`, which is in DDR.
/// The table and the output have a pixel for each entry.
struct Lookup {};

struct Instruction {
    std::string layer, type;  ///< the node's name and operator
    std::vector<TensorId> inputs, outputs;
    std::variant<DpuOperator, KernelCall, Move, Lookup> work;
};

/// An input or output as the caller sees it: dense and row-major.
struct Port {
    std::string name;
    DataType type = DataType::f32;
    std::vector<std::int64_t> shape;
    TensorId tensor = 0;  ///< the same bytes, with a pitch of `size.z`
};

constexpr std::int64_t most_curve_bytes = 3072;

/// Instructions are in an order in which they can run. A tensor's writers all come before its readers.
struct Network {
    std::string name;
    std::vector<Tensor> tensors;
    std::vector<Instruction> instructions;
    std::vector<Port> inputs, outputs;
    std::vector<std::vector<std::uint8_t>> curves;  ///< lookup tables of the PPE
};

}  // namespace vpu::compiler
