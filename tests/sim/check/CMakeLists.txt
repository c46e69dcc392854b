vpu_tests(vpu::session)
