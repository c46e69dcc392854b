# NPU 4000. Each value says where it comes from; `vpu-sim config 4000` adds its meaning and range.
format: 1
name: Core Ultra 9 288V
validation: >-
  Timing was fitted to and compared with published DPU, DMA and network measurements of this generation;
  SHAVE costs are those measured on 5010 (docs/accuracy.md).
platform: 4000
tiles: 6  # published

fabric:
  clock_mhz: 1114  # published: 4/7 of the DPU's clock

ddr:
  bandwidth_gb_s: 136.5  # published: 128 bits of LPDDR5X-8533
  npu_share: 0.58  # fitted
  read_latency_ns: 240  # measured: the shortest transfer from DDR, less the shortest from CMX

cmx:
  size_kib: 1536  # published
  dma_bytes_per_cycle: 128  # assumed: both engines at their full rate

dma:
  channels_per_engine: 2  # published
  ddr_to_cmx: {bytes_per_cycle: 60.22, latency_cycles: 167, fill_cycles: 184.9}  # fitted
  cmx_to_ddr: {bytes_per_cycle: 53.06, latency_cycles: 185.6, fill_cycles: 16.8}  # fitted
  cmx_to_cmx: {bytes_per_cycle: 64.34, latency_cycles: 185.8, fill_cycles: 10.7}  # fitted
  ddr_to_ddr: {bytes_per_cycle: 39.35, latency_cycles: 183.8, fill_cycles: 28}  # fitted
  pipeline_bytes: 8192  # measured: where latency stops growing with size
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
  clock_mhz: 1950  # published: 48 int8 TOPS over six tiles
  int8_macs: 2048  # published
  accumulators: 64  # published: NTHW times NTK
  first_layer_tap_cycles: 1.6  # from VPUNN, as a second reference
  sparsity_imbalance: 0.39  # the least at which 13% sparsity gains nothing, as measured
  padding_column_saving: 0.879  # as 5010, where it is fitted
  padding_row_saving: 0.702  # fitted
  fill_cycles: 139  # fitted
  exposed_drain_share: 0.86  # fitted
  variant_overlap_share: 0  # derived from the profiled inferences, where variants do not overlap
  ports:
    read_count: 8  # published
    write_count: 4  # assumed as 5020
    width_bytes: 32  # published
    transfers_per_cycle: 0.5714  # published: PLL dividers 2 and 3.5
  read:
    major_share: 0.856  # fitted
    even_share: 0.601  # fitted
    minor_share: 0.593  # fitted
    elementwise_share: 0.86  # as 5010, where it is fitted
    block_setup_cycles: 25.5  # fitted
    word_latency_cycles: 32.9  # fitted
    tap_latency_cycles: 10.9  # fitted
    window_reuse_channels: 32  # measured: 64 channels gain nothing
    window_reuse_share: 0.586  # fitted
    max_pool_slowdown: 1  # measured: as depthwise
    bank_period_bytes: 1024  # published: the period of swizzling
    unswizzled_slowdown: 1.25  # assumed
    strided_slowdown: 1.004  # fitted
    split_input_slowdown: 1  # unused
    remote_word_cycles: 0  # unused
  write:
    width_first_elements_per_cycle: 4.5  # derived from the profiled inferences
    height_first_elements_per_cycle: 14  # from VPUNN, as a second reference
    remote_word_cycles: 1.27  # fitted
    remote_group_cycles: 0  # fitted

ppe:
  elements_per_cycle: 64  # published
  float_elements_per_cycle: 15  # derived from the profiled inferences
  per_channel_float_elements_per_cycle: 12  # derived from the profiled inferences

dispatch:
  variant_ns: 0  # unused: the DPU reads its own descriptors
  wake_ns: 0  # dependent tasks are only barrier.latency_ns apart in the recorded traces

assumed_density:
  weights: 1  # assumed: the slowest case
  activations: 0.5  # assumed: ReLU zeroes half of its inputs

shave:
  clock_mhz: 1114  # the fabric clock, as cycles over time show in the recorded traces
  boot_us: 46.5  # puts the first kernel as long after the first DPU task as in the median of three traces
  cold_start_us: 6.8  # the first kernel, less its warm time; the median of three traces
  call_cycles: 900  # the shortest kernels in Intel's table of profiled 5010 kernels
  ddr_access_ns: 415  # assumed: the time of the shortest measured DMA from DDR
  cache_operation_cycles: 4096  # assumed: a cycle for each 64-byte line of a 256 KiB cache
  default_cycles_per_element: 2  # assumed: near Intel's own default for 5010, 3.6 DPU cycles
  kernel_speedup: 1  # kernels as Intel measured them

barrier:
  per_tile: 16  # published
  fifo_depth: 4  # published
  latency_ns: 40  # the gap between dependent DPU tasks in the recorded traces

fifo:
  dma_depth: 64  # what the compiler plans for
  dpu_depth: 64  # assumed
  shave_depth: 64  # assumed

runtime:
  start_up_us: 5  # assumed
  interrupt_ns: 1000  # assumed
  program_barrier_ns: 100  # assumed
  feed_ns: 300  # assumed as 3720; only for blobs without workload management
  enqueue_ns: 830  # the spacing of the tiles' first tasks in a recorded trace

power:
  wake_us: 42  # fitted
  idle_clock_share: 0.51  # fitted

# Two sums are fitted: the job scheduler's, which requests cannot overlap, and that of the four layers above it
# and `power.wake_us`. How each sum is split is assumed.
host:
  framework: {submit_us: 6.9, complete_us: 6.9}
  user_driver: {submit_us: 10, complete_us: 3.5}
  os: {submit_us: 6.9, complete_us: 35}
  kernel_driver: {submit_us: 17, complete_us: 10}
  job_scheduler: {submit_us: 12, complete_us: 12}
