vpu_folder(USES vpu::blob vpu::session)
