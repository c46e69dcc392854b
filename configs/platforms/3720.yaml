format: 1
extends: 3720-shave
name: Core Ultra 7 155H
validation: first estimates
platform: 3720
tiles: 2
fabric:
  clock_mhz: 1050
ddr: {bandwidth_gb_s: 119.5, npu_share: 0.3, read_latency_ns: 400}
cmx: {size_kib: 2048, dma_bytes_per_cycle: 64}
dma:
  channels_per_engine: 1
  ddr_to_cmx: {bytes_per_cycle: 31.9, latency_cycles: 142, fill_cycles: 100}
  cmx_to_ddr: {bytes_per_cycle: 32, latency_cycles: 195, fill_cycles: 28}
  cmx_to_cmx: {bytes_per_cycle: 15.9, latency_cycles: 92, fill_cycles: 0}
  ddr_to_ddr: {bytes_per_cycle: 27.2, latency_cycles: 110, fill_cycles: 60}
  pipeline_bytes: 2048
  burst_bytes: 512
  outstanding_bursts: 64
  outstanding_transfers: 8
  line_bytes: 64
  cycles_per_run: 1
  descriptor_ns: 20
  slice_bytes: 4096
dispatch: {variant_ns: 200, wake_ns: 500}
assumed_density: {weights: 0.5, activations: 0.5}
barrier: {per_tile: 32, fifo_depth: 0, latency_ns: 40}
fifo: {dma_depth: 64, dpu_depth: 256, shave_depth: 64}
runtime: {start_up_us: 5, interrupt_ns: 500, program_barrier_ns: 100, feed_ns: 300, enqueue_ns: 50}
host:
  framework: {submit_us: 20, complete_us: 20}
  user_driver: {submit_us: 20, complete_us: 10}
  os: {submit_us: 10, complete_us: 120}
  kernel_driver: {submit_us: 35, complete_us: 30}
  job_scheduler: {submit_us: 20, complete_us: 20}
