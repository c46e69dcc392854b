vpu_folder(USES vpu::input vpu::io vpu::session vpu::report PRIVATE vpu::report COLD)
