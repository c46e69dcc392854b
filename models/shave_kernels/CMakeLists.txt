vpu_folder(USES vpu::values PRIVATE vpu::custom_operators)
