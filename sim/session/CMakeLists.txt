vpu_folder(USES vpu::blob vpu::config vpu::npu)
