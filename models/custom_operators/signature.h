#pragma once

#include "models/custom_operators/custom_operator.h"
#include "models/isa/shave_descriptor.h"

namespace vpu::custom {

/// How the user's functions see one of an invocation's tensors. A SHAVE sees each as `[1][y][x][z]`.
struct Operand {
    enum class Form : std::uint8_t {
        whole,        ///< in `shape`
        elements,     ///< `[y * x * z]`, repeated to the size of the first output
        rows,         ///< `[y * x][z]`, repeated to the pixels of the first output
        one_per_row,  ///< `[y * x]`
    };

    Form form = Form::whole;
    Shape shape;
};

/// All that a blob says of a custom operator beside its name. It follows the tensors among the arguments.
struct Signature {
    std::vector<Operand> inputs, outputs;
    Attributes attributes;
    Seat seat;
};

/// Without the seat, which is chosen later. Unless that is appended, zeros must follow.
std::vector<std::uint8_t> encode_signature(const Signature& signature);
void append_seat(const Seat& seat, std::vector<std::uint8_t>& encoded);

/// Refuses one that is damaged, or that does not fit the tensors.
Signature read_signature(const ShaveArguments& arguments, const DdrReader& read);

}  // namespace vpu::custom
