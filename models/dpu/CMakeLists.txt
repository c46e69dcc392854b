vpu_folder(USES vpu::ppe SYSTEMC)
