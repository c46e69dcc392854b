vpu_tests(vpu::trace nlohmann_json::nlohmann_json)
