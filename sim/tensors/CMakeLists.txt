vpu_folder(USES vpu::analysis
           PRIVATE vpu::check vpu::dpu_values vpu::io vpu::schedule vpu::shave_kernels
                   nlohmann_json::nlohmann_json)
