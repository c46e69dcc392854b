vpu_folder(USES vpu::codec vpu::fabric SYSTEMC)
