find_package(Catch2 2.13 REQUIRED)
include(Catch)

add_library(test_main OBJECT support/main.cpp)
target_compile_options(test_main PRIVATE -O0)
target_include_directories(test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(test_main PUBLIC VPU_SIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           VPU_SIM_SANITIZED=$<BOOL:${VPU_SIM_SANITIZE}>)
target_link_libraries(test_main PUBLIC Catch2::Catch2 PkgConfig::SYSTEMC)

vpu_precompiled_headers(tests <systemc> <tlm> <catch2/catch.hpp>)
target_compile_options(precompiled_tests PRIVATE -O0)

# vpu_tests(library...): the calling folder's Catch2 cases, each in a process of its own, since SystemC
# elaborates only once.
function(vpu_tests)
    cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
    file(GLOB sources CONFIGURE_DEPENDS *.cpp)
    add_executable(test_${name} ${sources})
    target_compile_options(test_${name} PRIVATE -O0)
    target_link_libraries(test_${name} PRIVATE test_main ${ARGN})
    vpu_precompile(test_${name} tests)
    set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    catch_discover_tests(test_${name} TEST_PREFIX "${name}: " PROPERTIES TIMEOUT 120)
endfunction()

file(GLOB lists CONFIGURE_DEPENDS models/*/CMakeLists.txt sim/*/CMakeLists.txt sim/compiler/*/CMakeLists.txt fuzz/CMakeLists.txt)
foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()

# For the linter. tests/packaging builds the examples against the installed library.
if(TARGET vpu::sim)
    foreach(example platform own_dpu)
        add_executable(${example}_example EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/examples/${example}/main.cpp)
        target_link_libraries(${example}_example PRIVATE vpu::sim)
    endforeach()
endif()

# For the linter too. tests/python builds it as a user would.
add_library(plugin_example MODULE EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/examples/custom_operator/soft_clip.cpp)
target_include_directories(plugin_example PRIVATE ${PROJECT_SOURCE_DIR}/sim/input/operators)
