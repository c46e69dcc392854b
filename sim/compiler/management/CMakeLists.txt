vpu_folder(USES vpu::ir vpu::npu)
