vpu_folder(USES vpu::ir vpu::npu OPTIMISE 1)
