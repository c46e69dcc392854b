# The time goes to the parts, and JSON is slow to optimise.
vpu_folder(USES vpu::tensors vpu::trace nlohmann_json::nlohmann_json PRIVATE vpu::bridge vpu::check vpu::io vpu::study vpu::values
           OPTIMISE 1)
