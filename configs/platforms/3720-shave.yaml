format: 1
extends: 3720-dpu

shave:
  clock_mhz: 1050  # the fabric clock, as cycles over time show in the recorded trace
  boot_us: 17.4  # from the first DMA to the first kernel in the recorded trace
  cold_start_us: 4.1  # the recorded trace's first kernel, less its warm time
  call_cycles: 900  # the shortest kernels in Intel's table of profiled 5010 kernels
  ddr_access_ns: 550  # assumed: the time of the shortest measured DMA from DDR
  cache_operation_cycles: 4096  # assumed: a cycle for each 64-byte line of a 256 KiB cache
  default_cycles_per_element: 4  # assumed: twice 4000's, as only vector code gains from its wider cores
  kernel_speedup: 1  # kernels as Intel measured them
