cmake_minimum_required(VERSION 3.25)
project(vpu-sim VERSION 0.1.0 LANGUAGES CXX)

option(VPU_SIM_TESTS "Build the tests" ON)
option(VPU_SIM_WERROR "Treat compiler warnings as errors" OFF)
option(VPU_SIM_SANITIZE "Build with the sanitizers, and build the fuzzers" OFF)
option(CMAKE_UNITY_BUILD "Compile each folder as one unit, which parses SystemC and Boost once" ON)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# No fused multiply-add: the same blob must give the same bytes on every machine.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off
                    $<$<BOOL:${VPU_SIM_WERROR}>:-Werror>)

if(VPU_SIM_SANITIZE)
    include(cmake/sanitizers.cmake)
endif()
include(cmake/dependencies.cmake)
include(cmake/embed.cmake)
include(cmake/precompile.cmake)
include(cmake/folder.cmake)

add_subdirectory(models)
add_subdirectory(sim)

if(SKBUILD)
    include(cmake/wheel.cmake)
elseif(NOT VPU_SIM_SANITIZE)
    include(cmake/install.cmake)
    include(cmake/packaging.cmake)
endif()

if(VPU_SIM_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
