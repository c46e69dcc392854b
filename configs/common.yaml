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

dpu:
  array: {width: 4, height: 4, channels: 16}  # published: the 256 MPEs

shave:
  scalar_step_cycles: 18  # fitted
  ddr_access_bytes: 1024  # assumed: what the cache fetches ahead
  speedup: {activation: 1, eltwise: 1, softmax: 1, mvn: 1}  # as Intel measured them; `calibrate` fits a board's
  core:  # for kernels in the DSL. The units are those published for the SHAVEs of Myriad, which came before
    vector: {slots: 1, latency_cycles: 3}  # assumed as Myriad's VAU
    scalar: {slots: 1, latency_cycles: 3}  # assumed as its SAU
    integer: {slots: 1, latency_cycles: 1}  # assumed as its IAU
    compare: {slots: 1, latency_cycles: 1}  # assumed as its CMU
    memory: {slots: 2, latency_cycles: 7}  # assumed as its two LSUs
    word_cycles: 1.49  # fitted
    function_cycles: 1  # fitted
    function_latency_cycles: 6  # assumed: twice that of arithmetic
    routine_steps: 12  # assumed: a first guess, and a polynomial or Newton's steps
    halving_cycles: 2.5  # assumed as Myriad's sum of four lanes, which takes 5
    branch_cycles: 7  # assumed: a branch and its delay slots
    dma_start_cycles: 30  # assumed: the stores of a descriptor and to a register

power:
  pace: sustained
  wake_us: 0  # part of `host`, unless a platform sets it apart
  first_run_us: 2900  # measured on 5010: the first inference less the seventh, where both are at idle clocks
  idle_clock_share: 0.5  # near those of the platforms
  ramp_delay_ms: 44  # fitted
  ramp_ms: 221  # fitted
  mode: default
  clock_share: 1
  limit_w: 0

# These three sections are of NPU 4000, the only one whose rail has been measured; other platforms say how they
# differ. docs/reference/energy.md has the sources.
voltage:  # published before the chip's release, in Intel's cost model
  lowest: {clock_mhz: 950, volts: 0.55}
  low: {clock_mhz: 1550, volts: 0.65}
  high: {clock_mhz: 1700, volts: 0.75}
  highest: {clock_mhz: 1850, volts: 0.85}

energy:
  reference_volts: 0.85  # the highest point
  process_factor: 1
  int8_mac_pj: 0.881  # fitted
  fp8_mac_pj: 1.04  # derived: 0.72 / 0.61 of int8, as in Intel's cost model
  fp16_mac_pj: 2.06  # fitted
  mac_clock_pj: 0.2  # assumed: near a fifth of what a full array takes
  dpu_output_pj: 2  # assumed: a scale, a bias and a clamp, like an fp16 MAC
  shave_cycle_pj: 50  # fitted
  dma_byte_pj: 1  # assumed: less than half of what the wires across a whole die are estimated to take
  cmx_byte_pj: 1.5  # estimated: the middle of 0.08 to 0.30 pJ a bit, for a macro and its bank
  cmx_size_exponent: 0.17  # derived: such estimates are 2.5 times higher for some 256 MiB
  ddr_byte_pj: 38  # estimated: the middle of 3.5 to 6.1 pJ a bit, for LPDDR5X
  ddr_awake_w: 0  # unknown
  leakage_w_per_mm2: 0.02  # assumed: under half of the least that a working NPU was seen to draw
  asleep_w: 0  # measured
  range_factor: 1.5  # assumed

area:  # all assumed, for a 3 nm process: no NPU's area is published
  process_factor: 1
  mac_um2: 300
  cmx_mm2_per_mib: 0.35
  shave_mm2: 0.15
  tile_mm2: 0.1
  shared_mm2: 1
  range_factor: 2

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
