vpu_folder(USES vpu::blob vpu::config vpu::npu PRIVATE vpu::io vpu::schedule)
