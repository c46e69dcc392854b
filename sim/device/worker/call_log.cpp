#include "sim/device/worker/call_log.h"

#include "sim/input/blob/byte_reader.h"
#include "sim/io/output.h"

namespace vpu::device {

CallLog::CallLog(const std::string& folder) : folder_(folder), calls_(folder_ / "calls") {}

std::vector<Argument> CallLog::add_blob(Ticket graph, const SharedBytes& content) const {
    write_output(folder_ / std::to_string(graph), as_text(content.bytes));
    return describe_model(open_blob(content)).arguments;
}

Completion CallLog::add_call(const Infer& call) {
    const auto submitted_ns = std::chrono::nanoseconds(call.submitted.time_since_epoch()).count();
    calls_ << submitted_ns << ' ' << call.graph << ' ' << (call.after != 0) << '\n' << std::flush;
    if (!calls_) refuse("cannot write in {}", folder_.string());
    return {call.submitted, call.submitted};
}

}  // namespace vpu::device
