vpu_folder(USES vpu::session vpu::report PRIVATE vpu::io)
