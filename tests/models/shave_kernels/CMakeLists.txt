vpu_tests(vpu::shave_kernels)
