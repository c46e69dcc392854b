# Lunar Lake, a step below the 288V and with the same memory.
format: 1
extends: 4000
name: Core Ultra 7 258V

fabric:
  clock_mhz: 1086  # 4/7 of the DPU's clock

dpu:
  clock_mhz: 1900  # specified: 47 int8 TOPS over six tiles

shave:
  clock_mhz: 1086  # the fabric clock
