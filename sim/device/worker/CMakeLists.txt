# The time goes to the models.
vpu_folder(USES vpu::protocol vpu::report PRIVATE vpu::dpu_values OPTIMISE g)
