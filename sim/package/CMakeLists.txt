# The time goes to the parts, and JSON is slow to optimise.
vpu_folder(USES vpu::session vpu::report PRIVATE vpu::io vpu::analysis vpu::io vpu::study vpu::values
           COLD)
