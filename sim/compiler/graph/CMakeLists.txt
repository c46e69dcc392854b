vpu_folder(USES vpu::ir PRIVATE vpu::input vpu::custom_operators vpu::io vpu::values OPTIMISE 1)
