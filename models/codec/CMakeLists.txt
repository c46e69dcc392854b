vpu_folder(USES vpu::isa)
