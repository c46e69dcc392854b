vpu_folder(USES vpu::ir PRIVATE vpu::custom_operators vpu::shave_kernels OPTIMISE 1)
