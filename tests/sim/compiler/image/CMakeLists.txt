vpu_tests(vpu::image vpu::session)
