vpu_tests(vpu::management)
