vpu_tests(vpu::config vpu::io)
