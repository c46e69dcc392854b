#include "models/shave/shave_call.h"

#include "models/custom_operators/signature.h"
#include "models/shave/kernel_table.h"
#include "models/support/error.h"

namespace vpu {

ShaveCall read_call(Platform platform, const ShaveInvocation& invocation, Bytes range,
                    const DdrReader& read) {
    // The window through which a core sees its code.
    constexpr std::uint32_t max_code_bytes = 1 << 20;

    ShaveCall call{.range = decode_range(platform, range)};
    if (!call.range.is_cache_operation) {
        if (read(invocation.arguments, 1).empty())
            refuse("its arguments at {:#x} are outside memory", invocation.arguments);
        call.arguments = decode_arguments(platform, invocation.arguments, read);
    }
    if (!call.range.is_cache_operation || call.range.prefetches_code) {
        const Bytes code = read(call.range.code, std::min(call.range.code_bytes, max_code_bytes));
        if (code.size() != call.range.code_bytes) {
            refuse("its kernel's code at {:#x} ({} bytes) is outside memory", call.range.code,
                   call.range.code_bytes);
        }
        identify(call, code);
    }
    if (!call.range.is_cache_operation && custom::is_operator_name(call.kernel))
        call.outputs = static_cast<int>(custom::read_signature(call.arguments, read).outputs.size());
    return call;
}

}  // namespace vpu
