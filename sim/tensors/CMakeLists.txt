vpu_folder(USES vpu::analysis
           PRIVATE vpu::dpu_values vpu::io vpu::schedule vpu::shave_kernels nlohmann_json::nlohmann_json)
