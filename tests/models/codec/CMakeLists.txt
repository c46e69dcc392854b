vpu_tests(vpu::codec)
