vpu_folder(USES vpu::schedule PRIVATE vpu::custom_operators vpu::report vpu::tensors nlohmann_json::nlohmann_json)
