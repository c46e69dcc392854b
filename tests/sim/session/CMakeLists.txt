vpu_tests(vpu::session vpu::dpu_values)
