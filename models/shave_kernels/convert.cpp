#include "models/shave_kernels/integer_form.h"

namespace vpu::kernels {
namespace {

void run_convert(Call& call) {
    if (call.input().type() != DataType::i64) return call.write(call.input().load());
    const ArrayOf<Whole> integers = call.input().load<Whole>();
    if (call.output().type() == DataType::i64) return write_result(call, integers);
    // Every other type is too narrow to show that a double rounds them.
    Array rounded(integers.shape);
    rounded.values.assign(integers.values.begin(), integers.values.end());
    call.write(rounded);
}

}  // namespace

Family convert() {
    static constexpr auto all = std::to_array<Kernel>({
        {"convert", run_convert},
        {"convert_p00", run_convert},
        {"convert_p01", run_convert},
        {"convert_p02", run_convert},
        {"convert_p03", run_convert},
    });
    return all;
}

}  // namespace vpu::kernels
