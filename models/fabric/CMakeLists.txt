vpu_folder(USES vpu::barrier vpu::fifo vpu::memory)
