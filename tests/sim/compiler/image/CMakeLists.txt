vpu_tests(vpu::image vpu::analysis vpu::analysis vpu::study)
