vpu_tests(vpu::io)
