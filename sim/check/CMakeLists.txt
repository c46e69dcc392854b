vpu_folder(USES vpu::schedule vpu::session PRIVATE vpu::analysis vpu::report nlohmann_json::nlohmann_json)
