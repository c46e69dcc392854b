# The time goes to the runs of the points.
vpu_folder(USES vpu::input PRIVATE vpu::deploy vpu::driver vpu::study vpu::io
           COLD)
