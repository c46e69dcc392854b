vpu_tests(vpu::check vpu::analysis)
