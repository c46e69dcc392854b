vpu_folder(USES vpu::support)
# The one unit that sees Beast, which is slow to optimise. Bodies pass through it in large pieces.
target_compile_options(vpu_http PRIVATE -O0)
