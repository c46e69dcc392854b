# What lies under every config: values that all platforms share, or that a config need not have.
# Each says where it comes from; `vpu-sim config 4000` adds its meaning and range.
format: 1

ddr:
  snoop_us_per_mb: 5  # fitted to language models, whose weights are inputs

cmx:
  bank_bytes_per_cycle: 1024  # derived: 32 banks, by the period of swizzling, of 32 bytes each
  conflict_cycles: 2.7  # fitted

dma:
  ddr_run_cycles: 3.5  # fitted

shave:
  scalar_step_cycles: 18  # fitted
  ddr_access_bytes: 1024  # assumed: what the cache fetches ahead

power:
  pace: sustained
  wake_us: 0  # part of `host`, unless a platform sets it apart
  first_run_us: 2900  # measured on 5010: the first inference less the seventh, where both are at idle clocks
  idle_clock_share: 0.5  # near those of the platforms
  ramp_delay_ms: 44  # fitted
  ramp_ms: 221  # fitted

host:
  tensor_us: 3  # assumed: a call into the driver
  sync_us_per_mb: 19  # fitted
  copy_in_us_per_mb: 85  # fitted
  copy_out_us_per_mb: 277  # fitted
  convert_us_per_mb: 1000  # assumed: an element every 2 ns
  generation:
    token_us: 300  # measured with GenAI on the virtual NPU, on a server's core
    logit_ns: 0.5  # likewise, for greedy sampling
    audio_features_ms: 25  # assumed: four threads share the 100 ms that one such core needs
  harness: benchmark_app
  harnesses:
    benchmark_app: {call_us: 0, copies: false, converts: false}
    python: {call_us: 43, copies: true, converts: false}  # fitted
    python_no_copy: {call_us: 20, copies: false, converts: false}  # assumed
    ultralytics: {call_us: 292, copies: true, converts: true}  # fitted
    python_embedder: {call_us: 130, copies: true, converts: false}  # fitted
    npu_library: {call_us: 50, copies: false, converts: true}  # assumed

range:
  validated_factor: 1.14  # from the networks left out of the fit
  assumed_factor: 2  # assumed
  language_factor: 1.25  # from the language models left out of the fit
