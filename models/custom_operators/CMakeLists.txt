vpu_folder(USES vpu::timeline)
