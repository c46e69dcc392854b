vpu_tests(vpu::dpu_values)
