# One build serves the fuzzers and the tests under AddressSanitizer and UndefinedBehaviorSanitizer.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    message(FATAL_ERROR "VPU_SIM_SANITIZE needs Clang, for libFuzzer: set CMAKE_CXX_COMPILER=clang++")
endif()

set(sanitizers -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
add_compile_options(${sanitizers} -gline-tables-only)
add_link_options(${sanitizers})
add_compile_definitions(_GLIBCXX_ASSERTIONS)
# Optimising instrumented code takes longer than the tests then save.
set(CMAKE_CXX_FLAGS_RELEASE "-O0")

add_library(sanitizer_hooks OBJECT ${PROJECT_SOURCE_DIR}/tests/support/sanitizer_hooks.cpp)
add_link_options(LINKER:--wrap=__asan_handle_no_return)
link_libraries(sanitizer_hooks)

# The command line sets its own level, which comes after the one above.
cmake_language(DEFER CALL target_compile_options vpu_cli PRIVATE -O0)
