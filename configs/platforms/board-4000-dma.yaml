# The board of Intel's 4000 DMA sweep. Its memory is not published, so it has the default's.
format: 1
extends: 4000
name: 4000 test board of the DMA sweep

fabric:
  clock_mhz: 975  # published with the measurements

dpu:
  clock_mhz: 1706  # derived: 7/4 of the fabric's clock

shave:
  clock_mhz: 975  # the fabric clock
