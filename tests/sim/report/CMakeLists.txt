vpu_tests(vpu::report vpu::io)
