vpu_folder(USES vpu::dma vpu::dpu vpu::host vpu::runtime vpu::shave SYSTEMC)
