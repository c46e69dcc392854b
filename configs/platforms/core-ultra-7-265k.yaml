# Arrow Lake for desktops.
format: 1
extends: 3720
name: Core Ultra 7 265K

fabric:
  clock_mhz: 1200  # 3/4 of the DPU's clock

ddr:
  bandwidth_gb_s: 102.4  # specified: two channels of DDR5-6400, the fastest that it supports

dpu:
  clock_mhz: 1600  # specified: 13 int8 TOPS over two tiles

shave:
  clock_mhz: 1200  # the fabric clock
