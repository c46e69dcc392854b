# Libraries that several folders use. One that a single folder needs is found in that folder.
find_package(PkgConfig REQUIRED)
find_package(Boost 1.74 REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(yaml-cpp REQUIRED)

# Only the headers of these are used, so start-up loads no library for them and embedders need none.
foreach(header flatbuffers/flatbuffers.h hwy/highway.h nlohmann/json.hpp protozero/pbf_reader.hpp spdlog/logger.h)
    find_path(FOLDER_OF_${header} ${header} REQUIRED)
    include_directories(SYSTEM ${FOLDER_OF_${header}})
endforeach()
add_compile_definitions(FLATBUFFERS_LOCALE_INDEPENDENT=0)

pkg_check_modules(SYSTEMC REQUIRED IMPORTED_TARGET GLOBAL systemc)
# Debian builds SystemC as C++17, and it refuses to link with code that declares another standard.
target_compile_definitions(PkgConfig::SYSTEMC INTERFACE SC_CPLUSPLUS=201703L SC_INCLUDE_DYNAMIC_PROCESSES)
# Clang 14 finds the comparison of sc_vector's iterators ambiguous in C++20, and then picks the right one.
target_compile_options(PkgConfig::SYSTEMC INTERFACE $<$<CXX_COMPILER_ID:Clang>:-Wno-ambiguous-reversed-operator>)
