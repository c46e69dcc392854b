vpu_folder(USES vpu::fabric SYSTEMC)
