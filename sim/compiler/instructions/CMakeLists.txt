vpu_folder(USES vpu::ir PRIVATE vpu::shave_kernels)
