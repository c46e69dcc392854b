vpu_tests(vpu::worker)
