vpu_folder(USES vpu::support)
