vpu_folder(USES vpu::config vpu::io vpu::session vpu::trace PRIVATE vpu::page nlohmann_json::nlohmann_json)
