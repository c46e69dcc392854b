vpu_folder(USES vpu::session PRIVATE vpu::io)
