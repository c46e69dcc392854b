# NPU 5010. Each value says where it comes from; `vpu-sim config 5010` adds its meaning and range.
format: 1
name: Core Ultra 9 386H
validation: >-
  Timing was fitted to and compared with published DPU, SHAVE and network measurements of this generation;
  single DMA transfers and the firmware are assumed to be as on 4000 (docs/accuracy.md).
platform: 5010
tiles: 3  # published

fabric:
  clock_mhz: 1171  # published: 4/7 of the DPU's clock

ddr:
  bandwidth_gb_s: 136.5  # specified: 128 bits of LPDDR5X-8533, the fastest that it supports
  npu_share: 0.67  # fitted
  read_latency_ns: 240  # assumed as 4000

cmx:
  size_kib: 1536  # published
  dma_bytes_per_cycle: 128  # assumed: both engines at their full rate

dma:
  channels_per_engine: 2  # published
  ddr_to_cmx: {bytes_per_cycle: 60.22, latency_cycles: 167, fill_cycles: 184.9}  # assumed as 4000
  cmx_to_ddr: {bytes_per_cycle: 53.06, latency_cycles: 185.6, fill_cycles: 16.8}  # assumed as 4000
  cmx_to_cmx: {bytes_per_cycle: 64.34, latency_cycles: 185.8, fill_cycles: 10.7}  # assumed as 4000
  ddr_to_ddr: {bytes_per_cycle: 39.35, latency_cycles: 183.8, fill_cycles: 28}  # assumed as 4000
  pipeline_bytes: 8192  # assumed as 4000
  burst_bytes: 512  # assumed
  outstanding_bursts: 64  # assumed: enough to cover DDR's latency, as the measured rates require
  outstanding_transfers: 8  # assumed
  line_bytes: 64  # assumed: a cache line
  cycles_per_run: 1.9  # fitted
  descriptor_ns: 130  # assumed: the part of a DDR read that prefetching leaves
  slice_bytes: 4096  # a setting of the simulator: smaller is finer and slower
  decompressor: bitcompactor  # published: the compiler
  decompressor_bytes_per_cycle: 64  # assumed: one block a cycle

dpu:
  clock_mhz: 2050  # specified: 50 int8 TOPS over three tiles
  int8_macs: 4096  # published
  accumulators: 32  # published: NTHW times NTK
  first_layer_tap_cycles: 1  # assumed
  sparsity_imbalance: 0.39  # assumed as 4000
  padding_column_saving: 0.879  # fitted
  padding_row_saving: 0.546  # fitted
  fill_cycles: 119  # fitted
  exposed_drain_share: 0.861  # fitted
  variant_overlap_share: 0  # assumed as 4000
  ports:
    read_count: 8  # published
    write_count: 4  # published for 5020
    width_bytes: 32  # published
    transfers_per_cycle: 0.5714  # published: PLL dividers 2 and 3.5
  read:
    major_share: 0.874  # fitted
    even_share: 0.646  # fitted
    minor_share: 0.499  # fitted
    elementwise_share: 0.86  # fitted
    block_setup_cycles: 23.1  # fitted
    word_latency_cycles: 48.2  # fitted
    tap_latency_cycles: 11.3  # fitted
    window_reuse_channels: 64  # measured: the widest depthwise variant
    window_reuse_share: 0.576  # fitted
    max_pool_slowdown: 1  # measured: as depthwise
    bank_period_bytes: 1024  # published: the period of swizzling
    unswizzled_slowdown: 1  # measured: no row is swizzled, and pixel size has no effect
    strided_slowdown: 1.037  # fitted
    split_input_slowdown: 1  # unused
    remote_word_cycles: 0  # unused
  write:
    width_first_elements_per_cycle: 5.4  # fitted to the networks
    height_first_elements_per_cycle: 14  # assumed as 4000
    remote_word_cycles: 0.683  # fitted
    remote_group_cycles: 0.306  # fitted

ppe:
  elements_per_cycle: 32  # published, and measured
  float_elements_per_cycle: 32  # published, and measured
  per_channel_float_elements_per_cycle: 32  # published, and measured

dispatch:
  variant_ns: 0  # unused: the DPU reads its own descriptors
  wake_ns: 0  # assumed as 4000

assumed_density:
  weights: 1  # assumed: the slowest case
  activations: 0.5  # assumed: ReLU zeroes half of its inputs

shave:
  clock_mhz: 1171  # assumed: the fabric clock, 4/7 of the DPU's, as on 4000
  boot_us: 46.5  # assumed: as on 4000
  cold_start_us: 6.8  # assumed: as on 4000
  call_cycles: 900  # the shortest kernels in Intel's table of profiled 5010 kernels
  ddr_access_ns: 415  # assumed: as on 4000
  cache_operation_cycles: 4096  # assumed: a cycle for each 64-byte line of a 256 KiB cache
  default_cycles_per_element: 2  # assumed: near Intel's own default for 5010, 3.6 DPU cycles
  kernel_speedup: 1  # kernels as Intel measured them

barrier:
  per_tile: 16  # published
  fifo_depth: 4  # published
  latency_ns: 40  # assumed as 4000

fifo:
  dma_depth: 64  # what the compiler plans for
  dpu_depth: 64  # assumed
  shave_depth: 64  # assumed

runtime:
  start_up_us: 5  # assumed
  interrupt_ns: 1000  # assumed
  program_barrier_ns: 100  # assumed
  feed_ns: 300  # assumed as 3720; only for blobs without workload management
  enqueue_ns: 830  # assumed as 4000

power:
  wake_us: 46  # fitted
  idle_clock_share: 0.46  # fitted

voltage:  # assumed: 4000's, stretched to end at the clock that the compiler plans for, as the published ones do
  lowest: {clock_mhz: 1080, volts: 0.55}
  low: {clock_mhz: 1760, volts: 0.65}
  high: {clock_mhz: 1930, volts: 0.75}
  highest: {clock_mhz: 2100, volts: 0.85}

energy:
  range_factor: 2  # assumed: the costs are 4000's, and nothing has been measured

# Two sums are fitted: the job scheduler's, which requests cannot overlap, and that of the four layers above it
# and `power.wake_us`. How each sum is split is assumed.
host:
  framework: {submit_us: 7.7, complete_us: 7.7}
  user_driver: {submit_us: 12, complete_us: 3.9}
  os: {submit_us: 7.7, complete_us: 39}
  kernel_driver: {submit_us: 19, complete_us: 12}
  job_scheduler: {submit_us: 12, complete_us: 12}
