find_package(CLI11 REQUIRED)

vpu_folder(USES vpu::inspect vpu::report vpu::session vpu::study PRIVATE vpu::io CLI11::CLI11)
target_compile_definitions(vpu_cli PRIVATE VPU_SIM_VERSION="${PROJECT_VERSION}")
# Nothing here is hot, and CLI11 is slow to optimise.
target_compile_options(vpu_cli PRIVATE -O1)

add_executable(vpu-sim main.cpp)
target_link_libraries(vpu-sim PRIVATE vpu::cli)
