vpu_folder(USES vpu::ir vpu::input PRIVATE vpu::graph vpu::instructions vpu::tiles vpu::management vpu::image OPTIMISE g)
