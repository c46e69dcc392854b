vpu_tests(vpu::shave)
