vpu_folder(USES vpu::schedule PRIVATE vpu::report nlohmann_json::nlohmann_json)
