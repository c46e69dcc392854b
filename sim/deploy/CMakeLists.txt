vpu_folder(USES vpu::config)
