vpu_tests(vpu::input)
