vpu_folder(USES vpu::codec vpu::graph vpu::session
           PRIVATE vpu::analysis vpu::dpu_values vpu::io vpu::report COLD)
