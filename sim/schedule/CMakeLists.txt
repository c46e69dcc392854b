vpu_folder(USES vpu::blob vpu::timeline PRIVATE vpu::shave)
