// Linked into every program of a sanitized build, to make the sanitizers work with SystemC 2.3.4.

#include <pthread.h>
#include <sanitizer/common_interface_defs.h>

#include <cstdint>

namespace {

/// SystemC does not tell AddressSanitizer when it is back on the main stack. An exception would then leave
/// the frames that it unwinds poisoned, and false reports would follow.
void announce_main_stack() {
    thread_local void* bottom = nullptr;
    thread_local std::size_t size = 0;
    if (pthread_attr_t attributes; size == 0 && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &bottom, &size);
        pthread_attr_destroy(&attributes);
    }
    const auto frame = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
    if (frame - reinterpret_cast<std::uintptr_t>(bottom) >= size) return;
    void* fake_stack = nullptr;
    __sanitizer_start_switch_fiber(&fake_stack, bottom, size);
    __sanitizer_finish_switch_fiber(fake_stack, nullptr, nullptr);
}

}  // namespace

// NOLINTBEGIN(*-reserved-identifier, *-identifier-naming): the runtimes look for these names

// SystemC frees nothing at exit, and its threads crash when their stacks are moved to the heap.
// A report aborts, because status 1 means a finding.
extern "C" const char* __asan_default_options() {
    return "detect_leaks=0:detect_stack_use_after_return=0:allocator_may_return_null=1:abort_on_error=1";
}

extern "C" const char* __ubsan_default_options() { return "print_stacktrace=1:abort_on_error=1"; }

extern "C" void __real___asan_handle_no_return();
extern "C" void __wrap___asan_handle_no_return() {
    announce_main_stack();
    __real___asan_handle_no_return();
}

// For exceptions that libraries throw.
extern "C" void __interceptor___cxa_throw(void* exception, void* type, void (*destroy)(void*));
extern "C" void __cxa_throw(void* exception, void* type, void (*destroy)(void*)) {
    announce_main_stack();
    __interceptor___cxa_throw(exception, type, destroy);
}

// NOLINTEND(*-reserved-identifier, *-identifier-naming)
