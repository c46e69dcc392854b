vpu_folder(USES vpu::dma SYSTEMC)
