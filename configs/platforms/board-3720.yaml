# The board of Intel's 3720 timeline and DMA sweep. Its memory is not published, so it has the default's.
format: 1
extends: 3720
name: 3720 test board

fabric:
  clock_mhz: 975  # published: PLL ratio 39

dpu:
  clock_mhz: 1300  # published: PLL ratio 39

shave:
  clock_mhz: 975  # the fabric clock
