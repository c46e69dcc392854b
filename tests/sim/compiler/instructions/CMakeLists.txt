vpu_tests(vpu::instructions)
