vpu_tests(vpu::blob nlohmann_json::nlohmann_json)
target_compile_definitions(test_blob PRIVATE FLATBUFFERS_LOCALE_INDEPENDENT=0)
