# The time goes to the runs that are compared.
vpu_folder(USES vpu::config PRIVATE vpu::deploy vpu::package vpu::study vpu::report vpu::io nlohmann_json::nlohmann_json
           OPTIMISE 1)
