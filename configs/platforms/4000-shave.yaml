format: 1
extends: 4000-dpu

shave:
  clock_mhz: 1057  # the fabric clock, as cycles over time show in the recorded traces
  boot_us: 36.7  # from the first DMA to the first kernel; the median of three traces
  cold_start_us: 6.8  # the first kernel, less its warm time; the median of three traces
  call_cycles: 900  # the shortest kernels in Intel's table of profiled 5010 kernels
  ddr_access_ns: 415  # assumed: the time of the shortest measured DMA from DDR
  cache_operation_cycles: 4096  # assumed: a cycle for each 64-byte line of a 256 KiB cache
  default_cycles_per_element: 2  # assumed: near Intel's own default for 5010, 3.6 DPU cycles
  kernel_speedup: 1  # kernels as Intel measured them
