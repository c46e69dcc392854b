vpu_tests(vpu::input vpu::io)
