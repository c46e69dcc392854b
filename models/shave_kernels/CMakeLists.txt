vpu_folder(USES vpu::values)
