# The board of Intel's 4000 timelines. Its memory is not published, so it has the default's.
format: 1
extends: 4000
name: 4000 test board of the timelines

fabric:
  clock_mhz: 1057  # published: PLL ratio 74

dpu:
  clock_mhz: 1850  # published: PLL ratio 74

shave:
  clock_mhz: 1057  # the fabric clock
