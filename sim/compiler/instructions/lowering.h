#pragma once

#include "sim/compiler/instructions/builder.h"

namespace vpu::compiler::lowering {

/// A constant as real numbers, or as integers less their zero point with the scales that make them real.
struct Numbers {
    Shape shape;
    std::vector<float> values;
    std::vector<float> scales;  ///< none, one, or one for each place along `axis`
    int axis = 0;

    void apply_scales();
};

/// Knows the view of each of a graph's values while its nodes are lowered in order.
class Lowering : public Builder {
public:
    Lowering(const Graph& lowered, const PassChoice& passes);

    const Graph& graph;

    [[nodiscard]] const Value& input(const Node& node, std::size_t index) const;
    [[nodiscard]] const Value& output(const Node& node) const { return graph.values[node.outputs.at(0)]; }

    /// For operators that only move elements. Integers that a quantiser wrote still carry its scale.
    View stored(ValueId value);
    View stored(const Node& node, std::size_t index);
    /// For operators that compute: the view's real values are the value's.
    View operand(ValueId value);
    View operand(const Node& node, std::size_t index);

    void define(ValueId value, const View& view);
    void define(const Node& node, const View& view) { define(node.outputs.at(0), view); }
    void define(const Node& node, Numbers numbers) { numbers_[node.outputs.at(0)] = std::move(numbers); }

    [[nodiscard]] bool is_known(const Node& node, std::size_t index) const;
    /// These refuse an input that is not constant.
    Numbers numbers(const Node& node, std::size_t index);
    std::vector<float> reals(const Node& node, std::size_t index);
    [[nodiscard]] std::vector<std::int64_t> integers(const Node& node, std::size_t index) const;

    /// The node that reads the result, if there is just one and the result is no output; else null.
    [[nodiscard]] const Node* only_reader(const Node& node) const;

private:
    std::vector<std::optional<View>> views_;
    std::map<ValueId, Numbers> numbers_;
    std::vector<std::vector<const Node*>> readers_;  ///< null stands for the caller
};

struct Operator {
    std::string_view name;
    void (*lower)(Lowering&, const Node&);
    std::string_view kernel = {};  ///< where one function lowers several operators, each to its own
};

// Each is defined by a file of operators/.
using Operators = std::initializer_list<Operator>;
extern const Operators activation_operators, attention_operators, convolution_operators,
    elementwise_operators, indexing_operators, matrix_operators, movement_operators, normalisation_operators,
    pool_operators, quantiser_operators, sampling_operators;

/// Refuses a node that has none.
const Operator& operator_of(const Node& node);

void add_input(Lowering& lowering, ValueId value);
void saturate_input(Lowering& lowering, ValueId value);
void add_output(Lowering& lowering, ValueId value);

/// Runs a kernel whose operands are broadcast to one shape. Any float `result` is `f16` unless `in_fp32`.
View map_elements(Builder& builder, std::string_view kernel, std::vector<View> operands,
                  DataType result = DataType::f16, std::vector<std::uint8_t> attributes = {});
/// For integers of one type: exact, and wrapping into `result`.
View map_integers(Builder& builder, const std::string& kernel, const View& view, std::int64_t number,
                  DataType result);
/// `Abs`, for floats and integers.
View magnitudes(Builder& builder, const View& view, DataType type);
/// A kernel with a constant as its second operand, in `f32`.
View map_in_fp32(Builder& builder, const std::string& kernel, const View& view, const Shape& shape,
                 std::span<const float> values);
/// Whether `f16` would lose these as factors.
bool are_lost_factors(std::span<const float> factors);
View add(Builder& builder, const View& first, const View& second);
/// `view * factors + offsets`, where each has one element, or one for each place along `axis`.
View scale_shift(Builder& builder, const View& view, int axis, std::vector<float> factors,
                 std::vector<float> offsets);
/// `view * input` or `view + input`, in the cheapest way.
View multiply_by_input(Lowering& lowering, const View& view, const Node& node, std::size_t index);
View add_input_to(Lowering& lowering, const View& view, const Node& node, std::size_t index);

/// As `MatMul` does.
View multiply_views(Builder& builder, View left, View right);
void lower_einsum(Lowering& lowering, const Node& node);

/// A kernel needs a whole row in CMX.
constexpr std::int64_t max_row_elements = 1 << 16;
/// The result's other axes keep their order. A single reduced axis stays, with size 1.
View reduce(Builder& builder, View view, Axes axes, std::string_view kernel);
View softmax(Builder& builder, const View& view, int axis);
/// Along the channels, of which the last `padding` take no part.
KernelCall softmax_call(const std::string& kernel, int padding);

/// Surrounds a view with a value. Negative amounts crop it.
View pad(Builder& builder, View view, const Shape& before, const Shape& after, float value);
/// Pads one axis with the view's own elements, in one of `Pad`'s modes.
View pad_with_own(Builder& builder, const View& view, int axis, std::int64_t before, std::int64_t after,
                  const std::string& mode);
/// What the node's input `indices` picks from its input `data`. The result has its elements in order, in any
/// shape.
View gather(Lowering& lowering, const Node& node, std::size_t data, std::size_t indices, std::int64_t axis);
/// Along the last two axes.
View repeat_pixels(Builder& builder, const View& view, std::int64_t down, std::int64_t across);
/// The mean, the sum or the maximum of each channel of `[N][C][H][W]`, over its height, its width or both.
View pool_globally(Builder& builder, const View& view, DpuOperation operation,
                   std::array<bool, 2> pooled = {true, true}, bool sums = false);
/// The format that a `QuantizeLinear` writes, if one scale serves the whole tensor. `i8` is stored as `u8`.
std::optional<Format> quantised_format(Lowering& lowering, const Node& node);
View quantise(Builder& builder, const View& view, Format format);

/// Makes the node one kernel call if a user's operator has its name, and says whether one has.
bool lower_if_custom(Lowering& lowering, const Node& node);

}  // namespace vpu::compiler::lowering
