# NPU 5020: one tile of 5010, with more CMX.
format: 1
extends: 5010
name: NPU 5020
validation: >-
  Only DPU and SHAVE times were compared with measurements, and those are of 5010;
  DMA, memory, firmware and host times are assumed to be those of 4000 (docs/accuracy.md).
platform: 5020
tiles: 1  # published

cmx:
  size_kib: 2048  # published
