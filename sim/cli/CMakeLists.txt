find_package(CLI11 REQUIRED)

# Nothing here is hot, and CLI11 is slow to optimise.
vpu_folder(USES vpu::report vpu::serve vpu::worker PRIVATE CLI11::CLI11 OPTIMISE g)
# No other unit parses spdlog.
set_source_files_properties(log.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(vpu_cli PRIVATE VPU_SIM_VERSION="${PROJECT_VERSION}")

add_executable(vpu-sim main.cpp)
target_link_libraries(vpu-sim PRIVATE vpu::cli)
