vpu_folder(USES vpu::ir vpu::session
           PRIVATE vpu::graph vpu::instructions vpu::tiles vpu::management vpu::image vpu::io vpu::report vpu::study COLD)
