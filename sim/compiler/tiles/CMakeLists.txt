vpu_folder(USES vpu::ir vpu::npu PRIVATE vpu::codec vpu::values PRIVATE vpu::custom_operators OPTIMISE 1)
