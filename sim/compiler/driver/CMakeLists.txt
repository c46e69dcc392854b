vpu_folder(USES vpu::input vpu::ir vpu::management PRIVATE vpu::custom_operators vpu::graph vpu::image vpu::instructions vpu::session vpu::tiles OPTIMISE g)
