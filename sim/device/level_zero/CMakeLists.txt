# No application could load a sanitized library.
if(VPU_SIM_SANITIZE)
    return()
endif()

# OpenVINO opens Level Zero's loader by this name. It runs inside any application, so it brings its own C++ runtime,
# shows only its entry points, and stays loaded, since it has a thread.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(level_zero MODULE ${sources} ../../io/channel.cpp ../../io/wire.cpp)
set_target_properties(level_zero PROPERTIES OUTPUT_NAME ze_loader SUFFIX .so.1
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/device)
target_include_directories(level_zero PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(level_zero PRIVATE -O1)
target_link_libraries(level_zero PRIVATE fmt::fmt-header-only)
target_link_options(level_zero PRIVATE -static-libstdc++ -static-libgcc
    LINKER:-soname,libze_loader.so.1,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,-z,nodelete,-z,defs,--gc-sections)
add_dependencies(vpu-sim level_zero)
