vpu_tests(vpu::analysis vpu::analysis)
