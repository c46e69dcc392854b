vpu_folder(USES vpu::session vpu::report PRIVATE vpu::io nlohmann_json::nlohmann_json)
