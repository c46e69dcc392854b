find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)
vpu_folder(USES vpu::ir PRIVATE vpu::blob vpu::custom_operators vpu::io vpu::values)
target_include_directories(vpu_graph SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
