vpu_folder(USES vpu::support)
# The one unit that sees Beast, which is slow to optimise. Bodies pass through it in large pieces.
if(NOT VPU_SIM_SANITIZE)
    target_compile_options(vpu_http PRIVATE -O1)
endif()
