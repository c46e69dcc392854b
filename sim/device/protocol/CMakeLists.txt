vpu_folder(USES vpu::io vpu::isa)
