vpu_folder(USES vpu::block SYSTEMC)
