#include "models/custom_operators/invocation.h"

#include <algorithm>

#include "models/support/error.h"

namespace vpu::custom {
namespace {

/// Far more than any CMX holds.
constexpr double max_invocation_elements = 1 << 28;
/// Hours on any clock, so that a formula's slip is not lost in the simulated time's own limit.
constexpr double max_formula_cycles = 1e13;

[[noreturn]] void refuse_tensors() { refuse("its tensors do not fit its custom operator's shapes"); }

Invocation::Extent extent_of(Operand::Form form, const ShaveTensor& tensor, const ShaveTensor& output) {
    Invocation::Extent extent{};
    double elements = 1;
    for (std::size_t axis = 0; axis < extent.size(); ++axis) {
        const bool follows = axis == 0 ? form == Operand::Form::elements : form != Operand::Form::whole;
        const std::int32_t own = tensor.sizes.at(axis);
        extent.at(axis) = follows ? output.sizes.at(axis) : own;
        elements *= static_cast<double>(extent.at(axis));
        if (own != 1 && own != extent.at(axis)) refuse_tensors();
    }
    if (tensor.rank != 4 || tensor.sizes[3] != 1 || elements < 1 || elements > max_invocation_elements)
        refuse_tensors();
    return extent;
}

Tensor tensor_seen(const Operand& operand, DataType stored, const Invocation::Extent& extent) {
    if (stored == DataType::unknown || bits(stored) < 8 || (is_float(stored) && stored != DataType::f16))
        refuse("custom operators take no tensors of type {}", name(stored));
    const auto [z, x, y] = extent;
    Tensor tensor{is_float(stored) ? DataType::f32 : stored, operand.shape};
    if (operand.form == Operand::Form::elements) tensor.shape = {y * x * z};
    if (operand.form == Operand::Form::rows) tensor.shape = {y * x, z};
    if (operand.form == Operand::Form::one_per_row) tensor.shape = {y * x};

    std::int64_t left = y * x * z;
    for (const std::int64_t size : tensor.shape) {
        if (size < 1 || left % size != 0) refuse_tensors();
        left /= size;
    }
    if (left != 1) refuse_tensors();
    return tensor;
}

}  // namespace

Invocation::Invocation(Platform platform, const ShaveCall& shave, const DdrReader& read) {
    Signature signature = read_signature(shave.arguments, read);
    const std::vector<ShaveTensor>& tensors = shave.arguments.tensors;
    const bool needs_ddr = require_operator(shave.kernel).cut == Cut::cores;
    const auto add = [&](const Operand& operand, std::vector<Tensor>& seen) {
        const ShaveTensor& tensor = tensors[extents.size()];
        if ((tensor.at.memory == Memory::ddr) != needs_ddr)
            refuse("it was compiled for another cut of {}; compile the model again", shave.kernel);
        extents.push_back(extent_of(operand.form, tensor, tensors[signature.inputs.size()]));
        seen.push_back(tensor_seen(operand, tensor.type, extents.back()));
    };
    for (const Operand& operand : signature.inputs) add(operand, call.inputs);
    for (const Operand& operand : signature.outputs) add(operand, call.outputs);
    call.attributes = std::move(signature.attributes);
    call.platform = platform;
    call.seat = signature.seat;
}

double formula_cycles(Platform platform, const ShaveCall& shave, const DdrReader& read) {
    const Operator& custom = require_operator(shave.kernel);
    const Invocation invocation(platform, shave, read);
    try {
        const double cycles = custom.cycles(invocation.call);
        if (cycles >= 0 && cycles <= max_formula_cycles) return cycles;
        refuse("it must give from 0 to {:g} cycles, not {}", max_formula_cycles, cycles);
    } catch (const BadInput& error) {
        refuse("in the cost formula of {}, {}", custom.name, error.what());
    }
}

DslCost dsl_cost(Platform platform, const ShaveCall& shave, const DdrReader& read, const NamedNumbers& chip) {
    Call call = Invocation(platform, shave, read).call;
    const auto room_bytes = static_cast<std::int64_t>(chip.at("workspace_bytes")) / shaves_per_tile;
    call.seat.scratch_bytes = std::min(call.seat.scratch_bytes, room_bytes);
    try {
        return require_operator(shave.kernel).dsl_cost(call, chip);
    } catch (const BadInput& error) {
        refuse("in the operator {}, {}", shave.kernel, error.what());
    }
}

bool is_timed_by_formula(const TaskEvent& task) {
    return !operator_of(task).empty() && !std::get<ShaveWork>(task.work).cost_is_default;
}

std::string_view operator_of(const TaskEvent& task) {
    const auto* shave = std::get_if<ShaveWork>(&task.work);
    return shave != nullptr && is_operator_name(shave->call->kernel) ? shave->call->kernel
                                                                     : std::string_view();
}

}  // namespace vpu::custom
