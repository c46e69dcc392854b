# One build serves the fuzzers and the tests under AddressSanitizer and UndefinedBehaviorSanitizer.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    message(FATAL_ERROR "VPU_SIM_SANITIZE needs Clang, for libFuzzer: set CMAKE_CXX_COMPILER=clang++")
endif()

set(sanitizers -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
set(ignorelist ${CMAKE_CURRENT_LIST_DIR}/sanitizer_ignorelist.txt)
add_compile_options(${sanitizers} -gline-tables-only
                    -fsanitize-ignorelist=${ignorelist} -fsanitize-coverage-ignorelist=${ignorelist})
add_link_options(${sanitizers} -fuse-ld=lld)
add_compile_definitions(_GLIBCXX_ASSERTIONS VPU_SIM_SANITIZE)
# Optimising instrumented code takes longer than the tests then save.
set(CMAKE_CXX_FLAGS_RELEASE "-O0")
# Each test starts a process, which would first relocate all the sanitizers' tables.
add_compile_options(-fno-pie)
add_link_options(-no-pie)

add_library(sanitizer_hooks OBJECT ${PROJECT_SOURCE_DIR}/tests/support/sanitizer_hooks.cpp)
add_link_options(LINKER:--wrap=__asan_handle_no_return)
link_libraries(sanitizer_hooks)
