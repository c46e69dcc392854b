vpu_folder(USES vpu::config PRIVATE vpu::deploy vpu::driver vpu::study vpu::io nlohmann_json::nlohmann_json)
