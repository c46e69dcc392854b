# NPU 3720. Each value says where it comes from; `vpu-sim config 3720` adds its meaning and range.
format: 1
name: Core Ultra 7 155H
validation: >-
  Timing was fitted to and compared with published DPU, DMA and network measurements of this generation;
  SHAVE costs follow Intel's models (docs/accuracy.md).
platform: 3720
tiles: 2  # published

fabric:
  clock_mhz: 1050  # published: 3/4 of the DPU's clock

ddr:
  bandwidth_gb_s: 119.5  # published: 128 bits of LPDDR5X-7467, the fastest that it supports
  npu_share: 0.56  # fitted
  read_latency_ns: 400  # measured: the shortest transfer from DDR, less the shortest from CMX

cmx:
  size_kib: 2048  # published
  dma_bytes_per_cycle: 64  # assumed: both engines at their full rate
  bank_bytes_per_cycle: 512  # derived: 32 banks, by the period of swizzling, of 16 bytes each

dma:
  channels_per_engine: 1  # published
  ddr_to_cmx: {bytes_per_cycle: 31.79, latency_cycles: 145.2, fill_cycles: 107.2}  # fitted
  cmx_to_ddr: {bytes_per_cycle: 31.94, latency_cycles: 194.6, fill_cycles: 30.3}  # fitted
  cmx_to_cmx: {bytes_per_cycle: 16.18, latency_cycles: 98.9, fill_cycles: 0}  # fitted
  ddr_to_ddr: {bytes_per_cycle: 28.11, latency_cycles: 110.8, fill_cycles: 123.3}  # fitted
  pipeline_bytes: 2048  # measured: where latency stops growing with size
  burst_bytes: 512  # assumed
  outstanding_bursts: 64  # assumed: enough to cover DDR's latency, as the measured rates require
  outstanding_transfers: 8  # assumed
  line_bytes: 64  # assumed: a cache line
  cycles_per_run: 1.9  # fitted
  descriptor_ns: 20  # assumed: a read from CMX
  slice_bytes: 4096  # a setting of the simulator: smaller is finer and slower
  decompressor: bitcompactor  # published: the compiler
  decompressor_bytes_per_cycle: 64  # assumed: one block a cycle

dpu:
  clock_mhz: 1400  # published: 11468.8 int8 GOPS over two tiles, as a 185H reports
  int8_macs: 2048  # published
  accumulators: 64  # published: NTHW times NTK
  first_layer_tap_cycles: 1.4  # from VPUNN, as a second reference
  sparsity_imbalance: 0.278  # fitted
  padding_column_saving: 0.879  # as 5010, where it is fitted
  padding_row_saving: 0.588  # fitted
  fill_cycles: 140  # fitted
  exposed_drain_share: 1  # fitted
  variant_overlap_share: 1  # derived from the profiled inferences
  ports:
    read_count: 8  # published
    write_count: 4  # assumed as 5020
    width_bytes: 16  # published
    transfers_per_cycle: 0.75  # published: PLL dividers 1.5 and 2
  read:
    major_share: 0.979  # fitted
    even_share: 0.62  # fitted
    minor_share: 0.376  # fitted
    elementwise_share: 1  # fitted
    block_setup_cycles: 23.7  # fitted
    word_latency_cycles: 28.2  # fitted
    tap_latency_cycles: 14.9  # fitted
    window_reuse_channels: 0  # measured: no reuse
    window_reuse_share: 1  # unused
    max_pool_slowdown: 1.685  # fitted, to a pool whose input is split
    bank_period_bytes: 512  # published: the period of swizzling
    unswizzled_slowdown: 1.25  # assumed
    strided_slowdown: 1.104  # fitted
    split_input_slowdown: 1.08  # from VPUNN, as a second reference
    remote_word_cycles: 5  # derived from the profiled inferences
  write:
    width_first_elements_per_cycle: 4.3  # derived from the profiled inferences
    height_first_elements_per_cycle: 11.8  # fitted
    remote_word_cycles: 1.45  # from VPUNN, as a second reference
    remote_group_cycles: 0  # assumed

ppe:
  elements_per_cycle: 64  # published
  float_elements_per_cycle: 15  # derived from the profiled inferences
  per_channel_float_elements_per_cycle: 12  # derived from the profiled inferences

dispatch:
  variant_ns: 200  # assumed
  wake_ns: 500  # the least gap between dependent tasks in the recorded trace, less barrier.latency_ns

assumed_density:
  weights: 1  # assumed: the slowest case
  activations: 0.5  # assumed: ReLU zeroes half of its inputs

shave:
  clock_mhz: 1050  # the fabric clock, as cycles over time show in the recorded trace
  boot_us: 25.7  # puts the first kernel as long after the first DMA as in the recorded trace
  cold_start_us: 2.3  # the recorded trace's first kernel, less its warm time
  call_cycles: 2700  # the recorded trace's second kernel, less its loops; Intel's 3720 table has 3.7 us
  ddr_access_ns: 550  # assumed: the time of the shortest measured DMA from DDR
  cache_operation_cycles: 4096  # assumed: a cycle for each 64-byte line of a 256 KiB cache
  default_cycles_per_element: 4  # assumed: twice 4000's, as only vector code gains from its wider cores
  kernel_speedup: 1  # kernels as Intel measured them
  core:
    function_cycles: 2  # assumed: Intel's models of tanh and log take 2.2 cycles a vector

barrier:
  per_tile: 32  # published
  fifo_depth: 0  # it has no FIFO
  latency_ns: 40  # assumed as 4000

fifo:
  dma_depth: 64  # what the compiler plans for
  dpu_depth: 256  # assumed: the slots of the ring
  shave_depth: 64  # assumed

runtime:
  start_up_us: 5  # assumed
  interrupt_ns: 500  # assumed
  program_barrier_ns: 100  # assumed
  feed_ns: 300  # assumed
  enqueue_ns: 50  # assumed: one write to a register

power:
  wake_us: 66  # fitted
  idle_clock_share: 0.69  # fitted

voltage:  # published before the chip's release, in Intel's cost model
  lowest: {clock_mhz: 850, volts: 0.6}
  low: {clock_mhz: 1100, volts: 0.75}
  high: {clock_mhz: 1200, volts: 0.825}  # between its neighbours
  highest: {clock_mhz: 1300, volts: 0.9}

energy:
  process_factor: 1.4  # assumed: an older process
  shave_cycle_pj: 25  # assumed: half of 4000's, for vectors of a quarter of the width
  leakage_w_per_mm2: 0.01  # assumed: as much for each transistor as on 4000
  range_factor: 2.5  # assumed: nothing has been measured

area:
  process_factor: 2  # assumed: an older process
  shave_mm2: 0.08  # assumed: narrower vectors

# Two sums are fitted: the job scheduler's, which requests cannot overlap, and that of the four layers above it
# and `power.wake_us`. How each sum is split is assumed.
host:
  framework: {submit_us: 11, complete_us: 11}
  user_driver: {submit_us: 17, complete_us: 5.5}
  os: {submit_us: 11, complete_us: 55}
  kernel_driver: {submit_us: 27, complete_us: 17}
  job_scheduler: {submit_us: 12, complete_us: 12}
