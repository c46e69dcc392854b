find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp REQUIRED)
vpu_folder(USES vpu::report PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(vpu_trace SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
