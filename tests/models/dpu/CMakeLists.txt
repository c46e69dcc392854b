vpu_tests(vpu::dpu)
