# The time goes to the runs that are studied.
vpu_folder(USES vpu::codec vpu::driver vpu::graph vpu::session PRIVATE vpu::dpu_values OPTIMISE g)
