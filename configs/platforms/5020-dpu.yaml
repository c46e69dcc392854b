format: 1

dpu:
  clock_mhz: 2100
  int8_macs: 4096

ppe:
  elements_per_cycle: 32
