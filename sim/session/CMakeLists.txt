vpu_folder(USES vpu::blob vpu::config vpu::npu PRIVATE vpu::schedule)
