find_package(CLI11 REQUIRED)

# The command line may use every other folder of the program.
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/sim ${PROJECT_SOURCE_DIR}/sim/*/CMakeLists.txt)
list(TRANSFORM folders REPLACE "(.*)/CMakeLists.txt" "vpu::\\1")
list(REMOVE_ITEM folders vpu::cli vpu::compiler)

# Nothing here is hot, and CLI11 is slow to optimise.
vpu_folder(USES ${folders} vpu::driver PRIVATE CLI11::CLI11 COLD)
# No other unit parses spdlog.
set_source_files_properties(log.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(vpu_cli PRIVATE VPU_SIM_VERSION="${PROJECT_VERSION}")

add_executable(vpu-sim main.cpp)
target_link_libraries(vpu-sim PRIVATE vpu::cli)
