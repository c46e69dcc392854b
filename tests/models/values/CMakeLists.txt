vpu_tests(vpu::values)
