#pragma once

#include <functional>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "models/isa/data_type.h"
#include "models/isa/platform.h"
#include "models/support/parameters.h"

// An operator that a user adds, in any language. docs/how-to/custom-operators.md is its manual.
namespace vpu::custom {

using Shape = std::vector<std::int64_t>;
using Attribute =
    std::variant<std::int64_t, float, std::string, std::vector<std::int64_t>, std::vector<float>>;
using Attributes = std::map<std::string, Attribute, std::less<>>;

constexpr std::size_t max_tensors = 32, max_rank = 8;

struct Tensor {
    DataType type = DataType::f32;
    Shape shape;
    std::vector<std::uint8_t> bytes;  ///< dense and row-major; empty where only the shape is asked about

    [[nodiscard]] std::int64_t elements() const;
    [[nodiscard]] std::size_t size_bytes() const { return elements() * bits(type) / 8; }
};

/// Where a kernel in the DSL runs: as which of how many cores, and with how much CMX of its own.
struct Seat {
    std::int32_t core = 0, cores = 1;
    std::int64_t scratch_bytes = 0;
};

/// What the user's functions see of a node or of one invocation.
struct Call {
    std::vector<Tensor> inputs, outputs;
    Attributes attributes;
    Platform platform = encoded_platform;
    Seat seat;
};

/// Of a kernel in the DSL, without entering it.
struct DslCost {
    double cycles = 0;
    std::string bound;
    double cmx_bytes = 0, ddr_bytes = 0;
};

/// The pieces on which an operator can work alone. With `cores`, a kernel in the DSL cuts its own from DDR.
enum class Cut : std::uint8_t { none, rows, elements, cores };

/// Each function refuses with the user's own words if it fails.
struct Operator {
    std::string name;  ///< `domain.OpType`
    std::string file;  ///< that defines it; empty if the calling process does
    Cut cut = Cut::none;
    std::vector<std::size_t> whole_inputs;  ///< that are not cut, such as a table

    /// Changes the outputs' types and shapes from their defaults.
    std::function<void(Call&)> infer_outputs;
    std::function<double(const Call&)> cycles;
    /// Fills the outputs' bytes, which have their size already.
    std::function<void(Call&)> compute;

    // A kernel in the DSL has these in place of `cycles`.
    std::function<DslCost(const Call&, const NamedNumbers& chip)> dsl_cost;
    std::function<std::int64_t(const Call& node)> scratch_bytes;

    [[nodiscard]] bool is_dsl() const { return dsl_cost != nullptr; }
};

/// With its domain: ONNX's own `Celu` is `ai.onnx.Celu`.
std::string full_name(std::string_view name);

/// Only a custom operator's kernel has a dot in its name.
bool is_operator_name(std::string_view kernel);

/// The process has one registry. Fill it before anything is compiled or simulated; workers inherit it.
void add_operator(Operator added);
const std::map<std::string, Operator, std::less<>>& operators();

/// Null if it is not loaded.
const Operator* find_operator(std::string_view name);
/// Refuses one that is not loaded, with the remedy.
const Operator& require_operator(std::string_view name);

}  // namespace vpu::custom
