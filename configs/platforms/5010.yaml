format: 1
extends: 5010-shave
name: NPU 5010
validation: first estimates
platform: 5010
tiles: 3
fabric:
  clock_mhz: 1200
ddr: {bandwidth_gb_s: 136.5, npu_share: 0.45, read_latency_ns: 240}
cmx: {size_kib: 1536, dma_bytes_per_cycle: 128}
dma:
  channels_per_engine: 2
  ddr_to_cmx: {bytes_per_cycle: 60, latency_cycles: 170, fill_cycles: 150}
  cmx_to_ddr: {bytes_per_cycle: 52.5, latency_cycles: 170, fill_cycles: 20}
  cmx_to_cmx: {bytes_per_cycle: 63.8, latency_cycles: 170, fill_cycles: 15}
  ddr_to_ddr: {bytes_per_cycle: 37.2, latency_cycles: 170, fill_cycles: 20}
  pipeline_bytes: 8192
  burst_bytes: 512
  outstanding_bursts: 64
  outstanding_transfers: 8
  line_bytes: 64
  cycles_per_run: 1
  descriptor_ns: 130
  slice_bytes: 4096
dispatch: {variant_ns: 0, wake_ns: 0}
assumed_density: {weights: 0.5, activations: 0.5}
barrier: {per_tile: 16, fifo_depth: 4, latency_ns: 40}
fifo: {dma_depth: 64, dpu_depth: 64, shave_depth: 64}
runtime: {start_up_us: 5, interrupt_ns: 1000, program_barrier_ns: 100, feed_ns: 0, enqueue_ns: 830}
host:
  framework: {submit_us: 10, complete_us: 10}
  user_driver: {submit_us: 10, complete_us: 5}
  os: {submit_us: 5, complete_us: 35}
  kernel_driver: {submit_us: 15, complete_us: 10}
  job_scheduler: {submit_us: 10, complete_us: 10}
