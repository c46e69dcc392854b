# The time goes to the runs of the points.
vpu_folder(USES vpu::config PRIVATE vpu::deploy vpu::driver vpu::study vpu::io nlohmann_json::nlohmann_json
           OPTIMISE 1)
