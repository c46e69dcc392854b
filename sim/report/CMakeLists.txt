vpu_folder(USES vpu::analysis PRIVATE vpu::io nlohmann_json::nlohmann_json)
