format: 1

dpu:
  clock_mhz: 1850
  int8_macs: 2048

ppe:
  elements_per_cycle: 64
