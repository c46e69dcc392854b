format: 1

dpu:
  clock_mhz: 1400
  int8_macs: 2048

ppe:
  elements_per_cycle: 64
