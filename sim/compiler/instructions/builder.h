#pragma once

#include <cmath>
#include <span>

#include "models/isa/attribute_stream.h"
#include "sim/compiler/ir/passes.h"
#include "sim/compiler/ir/view.h"

namespace vpu::compiler::lowering {

/// How a tensor holds real numbers.
struct Format {
    DataType type = DataType::f16;
    double scale = 1;
    int zero_point = 0;

    bool operator==(const Format&) const = default;
};

/// The ends of fp16's range at which a node's constants may saturate, since its results stay as they are.
struct Leeway {
    bool below = false, above = false;
};

/// Adds tensors and instructions to a network, and brings views into the layouts that engines need.
class Builder {
public:
    explicit Builder(const PassChoice& passes) : passes_(passes) {}

    Network network;
    std::string layer, layer_type;  ///< of the instructions to come
    bool in_fp32 = false;           ///< kernels and moves to come keep `f32`, in place of making it `f16`
    bool feeds_window = true;       ///< what is to come leads to a convolution or a pool
    Leeway leeway;                  ///< of the constants to come

    [[nodiscard]] bool runs(const Pass& pass) const { return passes_.runs(pass); }
    [[nodiscard]] Tensor& tensor(const View& view) { return network.tensors[view.tensor]; }
    [[nodiscard]] Format format(const View& view) const;
    [[nodiscard]] bool is_constant(const View& view) const;

    View allocate(const Layout& layout, Format format = {});
    /// For moves to write: what they leave out is zero.
    View allocate_filled(const Layout& layout, Format format = {});
    /// Row-major, without padding.
    View allocate_dense(const Shape& shape, Format format = {});
    /// Refuses constants that `f16` would lose, but for what `leeway` allows.
    void require_in_range(std::span<const float> values) const;
    /// In `f16` unless `in_fp32`. No value but 0 becomes 0.
    View constant(const Shape& shape, std::span<const float> values);
    View constant(const Shape& shape, std::span<const std::int64_t> values, DataType type);
    View scalar(float value) { return constant({}, std::span(&value, 1)); }

    void emit(std::vector<TensorId> inputs, TensorId output, decltype(Instruction::work) work);
    /// Both views have one shape, and one type but for `f32` to `f16`.
    void copy(const View& source, const View& destination);

    [[nodiscard]] bool is_in(const View& view, const Layout& layout) const;
    /// All of the view's tensor, if a DPU can read it and the view leaves little of it out. Work on each
    /// element alone can then be done there, where it may fuse with the tensor's writer.
    [[nodiscard]] std::optional<View> surroundings(const View& view) const;
    /// The layout in which the view already is, if it has `channel_axis` along the channels; else a new one.
    [[nodiscard]] Layout pixel_layout(const View& view, int channel_axis) const;
    /// The axis that is cheapest to have along the channels.
    [[nodiscard]] int channel_axis(const View& view) const;

    /// A view of a whole tensor with that layout, in which `f32` has become `f16`.
    View arrange(const View& view, const Layout& layout);
    /// A new tensor with that layout, whose padding is zero.
    View arrange_with_zeros(const View& view, const Layout& layout);
    /// The same, by one move.
    View copy_to(const View& view, const Layout& layout);
    /// As `copy`, but the DPU may first turn the source so that the move has runs.
    void turn_and_copy(const View& source, const View& destination);
    View reshape(const View& view, const Shape& shape);
    View join(const std::vector<View>& parts, int axis);

    /// The same real values in `f16`.
    View to_half(const View& view);
    /// The same real values in that type, without a scale or a zero point.
    View to_plain(const View& view, DataType type);
    /// Floats in `f32` if `in_fp32`; anything else as it is.
    View widened(const View& view);
    /// The same stored values, with another meaning.
    View relabel(const View& view, Format format);
    /// Through the DPU's post-processing. The result is `view` in any layout that suits.
    View post_process(const View& view, const PostProcessing& post, Format result = {});
    /// Through the SHAVE's `convert`, which knows no scales.
    View convert(const View& view, DataType type);

    /// The signed bytes from which `convert` made an `f16` view, if it did.
    [[nodiscard]] std::optional<View> bytes_behind(const View& view) const;

private:
    struct Arrangement {
        View source, result;
    };

    View add_tensor(View view, Xyz size, int pitch, Format format);
    /// Whether a move of the view makes `f16` of it.
    [[nodiscard]] bool narrows(const View& view) const {
        return format(view).type == DataType::f32 && !in_fp32;
    }
    /// Refuses a layer that grows so large that scheduling it would not end.
    void charge(std::int64_t instructions, std::int64_t elements);
    View like(const View& view, DataType type);

    struct LayerSize {
        std::string layer;
        std::int64_t instructions = 0, elements = 0;
    };

    const PassChoice& passes_;
    LayerSize size_;
    std::vector<Arrangement> arranged_, dequantised_;
    std::map<TensorId, TensorId> halves_, bytes_;
};

/// For a kernel, whose tensors always have four axes.
template <typename Attributes>
std::vector<std::uint8_t> encoded(const Attributes& attributes) {
    return kernels::encode_attributes(attributes, 4);
}

/// The DPU has no copy; adding a tensor to itself and halving the sum is one.
DpuOperator dpu_identity(const Tensor& input, PostProcessing post = {});
bool is_dpu_identity(const Instruction& instruction);

/// Below this, `f16` has fewer than its 11 bits.
constexpr float least_normal_f16 = 0x1p-14F;

/// From here on a factor is a mask. A smaller one may scale small values up.
constexpr float least_mask_factor = 1e9F;

float largest_magnitude(std::span<const float> values);
/// Whether `f16` loses bits of this number.
inline bool is_faint(float value) { return value != 0 && std::abs(value) < least_normal_f16; }

/// A number too small for `f16` becomes its least one, so that an epsilon still keeps a divisor from zero.
float kept_from_zero(float value);

std::vector<std::uint8_t> half_bytes(std::span<const float> values);

}  // namespace vpu::compiler::lowering
