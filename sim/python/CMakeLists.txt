# bridge.exe, through which the package calls Intel's compiler under Wine. GNU ld links an ELF object into a
# Windows program, so no cross-compiler is needed. Without such a linker, only compiling a model is refused.
find_program(VPU_SIM_WINDOWS_LINKER NAMES ld.bfd ld)
execute_process(COMMAND ${VPU_SIM_WINDOWS_LINKER} -V OUTPUT_VARIABLE emulations ERROR_QUIET)
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 OR NOT emulations MATCHES i386pep)
    message(STATUS "No linker for x86-64 Windows programs: this build cannot run Intel's compiler under Wine")
    return()
endif()

set(source ${CMAKE_CURRENT_SOURCE_DIR}/bridge)
set(bridge ${PROJECT_BINARY_DIR}/bridge.exe)
add_custom_command(
    OUTPUT ${bridge}
    COMMAND ${CMAKE_CXX_COMPILER} -x c -c ${source}/bridge.c -o bridge.o -O1 -Wall -Wextra -ffreestanding -fpie
            -mno-red-zone -fno-stack-protector -fno-asynchronous-unwind-tables -fno-ident -fcf-protection=none
    COMMAND ${VPU_SIM_WINDOWS_LINKER} -m i386pep --subsystem windows --entry serve --strip-all
            --no-insert-timestamp bridge.o ${source}/bridge.def -o ${bridge}
    DEPENDS ${source}/bridge.c ${source}/bridge.def
    VERBATIM)
add_custom_target(bridge DEPENDS ${bridge})
add_dependencies(vpu-sim bridge)

if(SKBUILD)
    install(FILES ${bridge} DESTINATION vpu_sim/_intel)
else()
    include(GNUInstallDirs)
    install(FILES ${bridge} DESTINATION ${CMAKE_INSTALL_DATADIR}/vpu-sim/python/vpu_sim/_intel)
endif()
