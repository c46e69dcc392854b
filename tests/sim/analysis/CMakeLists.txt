vpu_tests(vpu::analysis)
