vpu_tests(vpu::image vpu::check vpu::analysis vpu::study)
