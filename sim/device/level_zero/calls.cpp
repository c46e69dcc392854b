#include "sim/device/level_zero/calls.h"

#include <cstdio>

#include "models/support/error.h"

namespace vpu::device {
namespace {

thread_local std::string last_refusal;

Status fail(const char* cause, Status status) {
    last_refusal = std::string("vpu-sim: ") + cause;
    tell(cause);
    return status;
}

}  // namespace

void tell(const char* text) { std::fprintf(stderr, "vpu-sim: %s\n", text); }

Status guarded(const std::function<void()>& body, Status status) noexcept {
    try {
        body();
        return Status::success;
    } catch (const HostFault& fault) {
        return fail(fault.what(), Status::device_lost);
    } catch (const std::bad_alloc&) {
        return fail("out of memory", Status::out_of_host_memory);
    } catch (const std::exception& error) {
        return fail(error.what(), status);
    }
}

const std::string& last_message() { return last_refusal; }

}  // namespace vpu::device
