# NPU 5020: one tile of 5010, with more CMX.
format: 1
extends: 5010
name: Core 5 320
validation: >-
  Timing was fitted to and compared with four published figures of small transformers;
  DPU, SHAVE, DMA and firmware costs are those of 5010 (docs/accuracy.md).
platform: 5020
tiles: 1  # published

fabric:
  clock_mhz: 1114  # 4/7 of the DPU's clock

ddr:
  bandwidth_gb_s: 59.7  # specified: 64 bits of LPDDR5X-7467, the fastest that it supports
  npu_share: 0.85  # fitted

cmx:
  size_kib: 2048  # published

dpu:
  clock_mhz: 1950  # specified: 16 int8 TOPS

shave:
  clock_mhz: 1114  # the fabric clock

power:
  idle_clock_share: 0.54  # fitted
