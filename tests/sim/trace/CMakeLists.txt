vpu_tests(vpu::report)
