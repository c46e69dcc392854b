vpu_tests(vpu::tiles vpu::session)
