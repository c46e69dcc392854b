#include "models/shave_kernels/registry.h"

namespace vpu::kernels {
namespace {

void run_convert(Call& call) {
    const auto is_wide = [](DataType type) { return type == DataType::i64 || type == DataType::u64; };
    const DataType from = call.input().type(), to = call.output().type();
    if (!is_wide(from)) return call.write(call.input().load());
    ArrayOf<Whole> integers = call.input().load<Whole>();
    if (is_wide(to)) {
        for (Whole& value : integers.values) {
            if (value >= 0 || from == to) continue;
            value = to == DataType::u64 ? 0 : INT64_MAX;
            ++call.counts.saturated;
        }
        return call.write(integers);
    }
    // No other type holds more of them than a double does.
    Array rounded(integers.shape);
    std::ranges::transform(integers.values, rounded.values.begin(), [&](Whole value) {
        return from == DataType::u64 ? static_cast<double>(static_cast<std::uint64_t>(value))
                                     : static_cast<double>(value);
    });
    call.write(rounded);
}

}  // namespace

const Family families::convert{
    {"convert", run_convert},     {"convert_p00", run_convert}, {"convert_p01", run_convert},
    {"convert_p02", run_convert}, {"convert_p03", run_convert},
};

}  // namespace vpu::kernels
