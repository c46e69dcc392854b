format: 1
extends: 5020-dpu

shave:
  clock_mhz: 1200  # assumed: the fabric clock, 4/7 of the DPU's, as on 4000
  boot_us: 36.7  # assumed: as on 4000
  cold_start_us: 6.8  # assumed: as on 4000
  call_cycles: 900  # the shortest kernels in Intel's table of profiled 5010 kernels
  ddr_access_ns: 415  # assumed: as on 4000
  cache_operation_cycles: 4096  # assumed: a cycle for each 64-byte line of a 256 KiB cache
  default_cycles_per_element: 2  # assumed: near Intel's own default for 5010, 3.6 DPU cycles
  kernel_speedup: 1  # kernels as Intel measured them
