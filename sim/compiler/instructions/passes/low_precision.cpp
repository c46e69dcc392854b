#include "sim/compiler/instructions/optimisations.h"

namespace vpu::compiler::lowering {

const Pass low_precision_pass{
    "low-precision", "Keeps quantised tensors in bytes through convolutions, adds, pools and concatenations"};

bool stays_quantised(const Builder& builder, const View& view) {
    return builder.runs(low_precision_pass) && builder.format(view).type == DataType::u8;
}

void quantise_parts(Lowering& lowering, const Node& concatenation, std::vector<View>& parts) {
    const Node* reader = lowering.only_reader(concatenation);
    if (!lowering.runs(low_precision_pass) || reader == nullptr || reader->op != "QuantizeLinear") return;
    if (const std::optional<Format> format = quantised_format(lowering, *reader)) {
        for (View& part : parts) part = quantise(lowering, part, *format);
    }
}

}  // namespace vpu::compiler::lowering
