vpu_tests(vpu::report vpu::io nlohmann_json::nlohmann_json)
