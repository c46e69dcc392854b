vpu_folder(USES vpu::memory)
