// Linked into every program of a sanitized build, so that none depends on the environment.

// NOLINTBEGIN(*-reserved-identifier, *-identifier-naming): the runtimes look for these names

// SystemC 2.3.4 frees nothing at exit, and its threads crash when their stacks are moved to the heap.
// A report aborts, because status 1 means a finding.
extern "C" const char* __asan_default_options() {
    return "detect_leaks=0:detect_stack_use_after_return=0:allocator_may_return_null=1:abort_on_error=1";
}

extern "C" const char* __ubsan_default_options() { return "print_stacktrace=1:abort_on_error=1"; }

// NOLINTEND(*-reserved-identifier, *-identifier-naming)
