# The one unit that sees Beast, which is slow to optimise. Bodies pass through it in large pieces.
vpu_folder(USES vpu::support OPTIMISE 0)
