vpu_folder(USES vpu::schedule PRIVATE vpu::custom_operators vpu::report nlohmann_json::nlohmann_json)
